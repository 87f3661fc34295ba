import subprocess
import sys

HEAVY = {
    "PIL",
    "aiohttp",
    "anthropic",
    "apprise",
    "asyncssh",
    "av",
    "boto3",
    "cryptography",
    "mcp",
    "onnxruntime",
}
HEAVY |= {"pypdfium2", "rich", "trafilatura", "yt_dlp"}
LOAD_GATEWAY = """
import sys
import infra.cli, infra.serve, infra.up
from triggers import loading, template
print(*sys.modules)
for function in template.load(template.TEMPLATE).http:
    loading.load_function(function.source, function.target)
print(*sys.modules)
"""


def test_the_gateway_loads_no_heavy_library_before_it_is_needed():
    printed = subprocess.check_output([sys.executable, "-c", LOAD_GATEWAY], text=True)
    at_start, with_functions = (set(line.split()) for line in printed.splitlines())
    assert "numpy" not in at_start
    assert HEAVY & with_functions == set()
