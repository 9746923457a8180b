"""A filter, for the isolation walk."""


def furnish(sample):
    row = {"slug": "codes", "name": sample.shared_text, "kind": "words", "words": "aardvark"}
    sample.organisation.apply({"filters": [row]})
