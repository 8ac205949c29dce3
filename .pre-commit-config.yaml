# Local hooks, so that a commit is checked by the same tools and versions as CI.
repos:
  - repo: local
    hooks:
      - id: lint
        name: ruff and import-linter
        entry: make lint
        language: system
        types: [python]
        pass_filenames: false
