"""Rules that block, redact or log text on its way in or out."""
