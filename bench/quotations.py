"""Counts the true quotations that are refused, and times the checking and sealing of an answer.

    python -m bench.quotations DATA

DATA holds the folders `xquad-*`, whose questions name the span that answers them.
"""

import argparse
import json
import os
import re
import statistics
import time
from collections import Counter
from pathlib import Path
from uuid import uuid4

import django

PASSAGES_FOUND = 8
TIMED_ANSWERS = 100


def lines(file):
    return [json.loads(line) for line in file.open(encoding="utf-8")]


def as_evidence(pieces):
    from audit.findings import Passage, Passages

    ids = {name: uuid4() for name in ("id", "item_id", "revision_id")}
    about = {"item_name": "article.txt", "file_sha256": "", "text_sha256": "", "page": None, **ids}
    return Passages(query="", passages=[Passage(text=piece.text, **about) for piece in pieces])


def cases(folder):
    """Each answer, with the splitter's passages of its paragraph."""
    from knowledge import splitting

    texts = {each["_id"]: each["text"] for each in lines(folder / "corpus.jsonl")}
    pieces = {id: splitting.read(f"{id}.txt", text.encode()) for id, text in texts.items()}
    judged = dict(line.split("\t")[:2] for line in (folder / "qrels.tsv").read_text().splitlines())
    for query in lines(folder / "queries.jsonl"):
        yield splitting.printable(query["answer"]).strip(), pieces[judged[query["_id"]]]


def sentence_with(answer, text):
    start = text.index(answer)
    ends = [0, *(stop.end() for stop in re.finditer(r"[.!?]\s", text)), len(text)]
    first = max(end for end in ends if end <= start)
    return text[first : min(end for end in ends if end >= start + len(answer))].strip()


def mark(found, number, quotation):
    return f'[ref:{found.label}:{number} "{quotation}"]'


def count_refusals(folder):
    """Returns the answers' sentences, each with its passage."""
    from audit.references import Unsupported
    from chat.runs.verifying import selection_in

    counts, sentences = Counter(), []
    for answer, pieces in cases(folder):
        counts["questions"] += 1
        holding = [(n, piece) for n, piece in enumerate(pieces, 1) if answer in piece.text]
        if not holding:
            counts["in no passage"] += 1
            continue
        (number, piece), found = holding[0], as_evidence(pieces)
        sentences.append((sentence := sentence_with(answer, piece.text), piece))
        for quotation in (answer, sentence):
            counts["quotations"] += 1
            try:
                [checked] = selection_in(mark(found, number, quotation), [found])
            except Unsupported:
                counts["refused"] += 1
                continue
            counts["cut"] += quotation not in checked.words
            counts["widened"] += quotation != checked.words
    names = "questions", "in no passage", "quotations", "refused", "cut", "widened"
    print(folder.name, {name: counts[name] for name in names})
    return sentences


def time_sealing(sentences, facts):
    """CPU time from the model's reply to the encoded events. The database is left out."""
    from chat.runs import concluding, verifying
    from chat.threads import journal

    apart = list({piece.text: (sentence, piece) for sentence, piece in sentences}.values())
    spent = []
    for first in range(TIMED_ANSWERS):
        chosen = [apart[(first * 7 + n) % len(apart)] for n in range(max(facts, PASSAGES_FOUND))]
        found = as_evidence([piece for _, piece in chosen])
        reply = "\n".join(mark(found, n, each[0]) for n, each in enumerate(chosen[:facts], 1))
        started = time.thread_time()
        selection = verifying.selection_in(reply, [found])
        text = verifying.written_from(selection)
        journal.encode(list(concluding._sealed(uuid4(), 0, text, selection)))
        spent.append(1000 * (time.thread_time() - started))
    print(f"{facts} quotations: median {statistics.median(spent):.1f} ms, most {max(spent):.1f} ms")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    if not (folders := sorted(parser.parse_args().data.glob("xquad-*"))):
        parser.error("There is no folder xquad-* in it.")
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "koinon.settings")
    django.setup()
    sentences = [each for folder in folders for each in count_refusals(folder)]
    for facts in (1, 8, 25, 200):
        time_sealing(sentences, facts)


if __name__ == "__main__":
    main()
