"""A bot that gives the answers of a transcript, and notes what it is asked. Run by the tests."""

import sys
from pathlib import Path

if __name__ == "__main__":
    transcript, notes = map(Path, sys.argv[1:])
    with notes.open("w", buffering=1) as asked:
        for answer in transcript.read_text().splitlines()[1::2]:
            asked.write(sys.stdin.readline())
            print(answer, flush=True)
