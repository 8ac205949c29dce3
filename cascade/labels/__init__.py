"""Label spellings and maps, relation tables, and the enrichment of a corpus."""
