import subprocess

from tests.project import ROOT

CLIENT = """
import asyncio, stan.common
from pplbench.ppls.pystan import compiled

async def limit():
    async with stan.common.HttpstanClient() as client:
        return client.session.timeout.total

before = asyncio.run(limit())
compiled.wait_without_limit()
print(before, asyncio.run(limit()))
"""


def test_its_http_client_waits_for_a_build_of_any_length(real):
    said = subprocess.check_output([real("pystan").executable, "-c", CLIENT], cwd=ROOT, text=True)
    assert said.split() == ["300", "None"]
