"""The sources on words. Each turns notes into evidence for codes; `base.Source` says how."""
