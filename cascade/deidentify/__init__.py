"""Running the anonymizer: its lists, pseudonyms and the audit."""
