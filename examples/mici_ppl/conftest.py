from pathlib import Path

from pplbench.extend import PPL, register

HERE = Path(__file__).parent
register(PPL("mici", HERE / "adapter.py", HERE / "{model}.py", algorithms=("nuts",), packages=("mici",)))
