"""Runs one fuzzer under atheris, until libFuzzer ends the process."""

import importlib
import sys
import traceback
from pathlib import Path

import atheris

LONGEST_INPUT = 2048


def instrument(module):
    """Trace the functions of a module that is already loaded, and the methods of its classes."""
    for thing in vars(module).values():
        if getattr(thing, "__module__", None) != module.__name__:
            continue
        members = vars(thing).values() if isinstance(thing, type) else [thing]
        for member in members:
            function = getattr(member, "__func__", member)
            if hasattr(function, "__code__"):
                atheris.instrument_func(function)


def keeping_finds(check, folder):
    """Keep the shortest input that fails at each line, and go on, so one find hides no other."""
    shortest = {}

    def run(data):
        try:
            check(data)
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            name = f"{Path(place.filename).stem}-{place.lineno}"
            if len(data) < shortest.get(name, LONGEST_INPUT + 1):
                shortest[name] = len(data)
                (folder / f"{name}.txt").write_text(f"{data!r}\n\n{traceback.format_exc()}")

    return run


def write_dictionary(words, file):
    escaped = ("".join(f"\\x{byte:02x}" for byte in word.encode()) for word in words)
    file.write_text('"\\xff"\n' + "".join(f'"{word}"\n' for word in escaped))


def main(name, seconds, folder):
    fuzzer = importlib.import_module(f"tests.fuzz.{name}")
    for module in fuzzer.TRACED:
        instrument(module)
    corpus = folder / "corpus"
    corpus.mkdir(exist_ok=True)
    for number, seed in enumerate(fuzzer.SEEDS):
        (corpus / f"seed-{number}").write_bytes(seed)
    write_dictionary(fuzzer.WORDS, folder / "words")
    options = [
        f"-max_total_time={seconds}",
        f"-max_len={LONGEST_INPUT}",
        f"-dict={folder / 'words'}",
        f"-artifact_prefix={folder / 'finds'}/",
        "-print_final_stats=1",
    ]
    atheris.Setup([name, *options, str(corpus)], keeping_finds(fuzzer.check, folder / "finds"))
    atheris.Fuzz()


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], Path(sys.argv[3]))
