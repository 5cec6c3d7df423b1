"""Any strings, including unpaired surrogates, produce the Python analyzer's terms."""

import re

from analyzers import analyze_in_python, assert_counts, generate_text_seeds, parse_input

generate_seeds = generate_text_seeds


def decode_document(raw):
    """Decode invalid UTF-8 bytes as Latin-1, so that every mutation produces a string."""
    try:
        return raw.decode(errors="surrogatepass")
    except UnicodeDecodeError:
        escaped = raw.decode(errors="surrogateescape")
        return re.sub("[\udc80-\udcff]", lambda byte: chr(ord(byte[0]) & 0xFF), escaped)


def check_input(data):
    options, raw = parse_input(data)
    documents = list(map(decode_document, raw))
    assert_counts(options, documents, analyze_in_python(options, documents))
