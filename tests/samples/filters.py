"""A filter, for the isolation walk."""

BODIES = {"filters/<id>/try": {"text": "aardvark"}}


def furnish(sample):
    row = {"slug": "codes", "name": sample.shared_text, "kind": "words", "words": "aardvark"}
    sample.organisation.apply({"filters": [row]})
