import subprocess
import sys


def test_what_the_worker_runs_for_a_transcript_loads_no_numpy(box):
    modules = ("core.offload", "history.gaps", "history.details", "lessons.study", "outcomes.judging")
    code = f"import sys, {', '.join(f'cortexd.{name}' for name in modules)}; print('numpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], env=box.env, text=True) == "False\n"
