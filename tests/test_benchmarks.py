import pytest

from benchmarks.__main__ import PEERS, discovered
from benchmarks.peers import has_r_package
from benchmarks.product import run
from benchmarks.product.commands import ARGUMENTS, ELSEWHERE
from benchmarks.product.figures import against
from benchmarks.weka import has_weka
from blackspot.cli.app import app


def test_every_benchmark_loads_and_the_product_comes_first():
    assert next(iter(discovered())) == "product"
    assert set(PEERS) <= set(discovered())


def test_the_commands_that_the_benchmark_names_exist():
    named = {line.split()[0] for line in (*ARGUMENTS, *ELSEWHERE)}
    assert named <= {command.name for command in app.registered_commands}


def test_a_missing_peer_or_dataset_is_reported_as_skipped(monkeypatch, tmp_path, capsys):
    for variable in ("RSCRIPT", "WEKA_JAR"):
        monkeypatch.setenv(variable, str(tmp_path / "missing"))
    assert (has_r_package("arules"), has_weka()) == (False, False)
    run(None, sizes=["leeds"], parts=["pages"])
    said = [line.partition(":")[0] for line in capsys.readouterr().out.splitlines() if line]
    assert said == ["Skipped R's arules", "Skipped Weka", "Skipped leeds"]


@pytest.mark.parametrize(("value", "is_a_miss"), [(1.99, False), (2, False), (2.01, True), (float("nan"), True)])
def test_a_miss_is_called_one(value, is_a_miss):
    assert ("miss" in against(value, 2, "s")) == is_a_miss
