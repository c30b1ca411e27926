"""Looking for what should be gone in a folder's bytes."""


def traces(folder, *secrets):
    """The files that hold one of these random texts, also in hex. A table may leave out a key's start."""
    ends = [secret[-16:].encode() for secret in secrets]
    forms = [form for end in ends for form in (end, end.hex().encode(), end.hex().upper().encode())]
    try:
        contents = {str(path): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    except FileNotFoundError:  # Its content may have moved to a file that was not yet listed.
        return traces(folder, *secrets)
    return [name for name, content in contents.items() if any(form in content for form in forms)]
