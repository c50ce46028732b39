"""Usage: python3 embed.py OUTPUT.c FILE..., which makes page.css the string embedded_page_css."""
import re
import sys
from pathlib import Path


def definition(path: Path) -> str:
    name = "embedded_" + re.sub(r"\W", "_", path.name)
    lines = ("".join(f"\\{byte:03o}" for byte in line) for line in path.read_bytes().splitlines(keepends=True))
    return f"const char {name}[] =\n" + "".join(f'"{line}"\n' for line in lines) + '"";\n'


Path(sys.argv[1]).write_text("".join(definition(Path(name)) for name in sys.argv[2:]))
