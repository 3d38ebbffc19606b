import subprocess
import sys


def test_the_core_imports_no_framework(tmp_path):
    program = (
        "import sys, splitkeep as sk; sk.freeze('s.json', range(50))['val'].take(list(range(50)));"
        "print({'torch', 'tensorflow', 'keras', 'pandas', 'sklearn', 'pyspark', 'scipy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True) == "set()\n"
