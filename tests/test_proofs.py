"""The machinery behind docs/results.md."""

import re
import sys
from dataclasses import replace

import pytest
from support import build, iterate, run

from proofs import headlines, page
from proofs.catalog import PROOFS
from proofs.digests import (
    LIBRARY,
    OPTIONAL_CODE,
    code_digest,
    config_digest,
    derived_seeds,
    library_digest,
)
from proofs.judge import Cost
from proofs.proof import Proof
from proofs.rules import MedianSeed, NearlyEverySeed

PROOF = Proof("algo=ppo env=cartpole", 475)
LIMITED = "env=hopper_limited constraint=lagrangian constraint.limit=1"


def outcomes(*scores, seconds=1):
    return [{"score": score, "random": 25, "steps": 9, "seconds": seconds} for score in scores]


def test_seeds_follow_the_resolved_config_and_not_its_spelling():
    seeds = derived_seeds("algo=ppo env=cartpole", 3)
    assert len(set(seeds)) == 3 and min(seeds) >= 1000
    assert derived_seeds("env=cartpole algo=ppo algo.gamma=0.99 seed=5", 3) == seeds
    assert not set(derived_seeds("algo=ppo env=cartpole algo.gamma=0.98", 3)) & set(seeds)


def test_the_digest_of_a_config_covers_the_files_that_it_names(tmp_path):
    overrides, digests = f"algo=bandit_linucb env=table env.path={tmp_path}/a.csv", set()
    for text in ("x,y\n1,a\n", "x,y\n1,b\n"):
        (tmp_path / "a.csv").write_text(text)
        digests.add(config_digest.__wrapped__(overrides))
    assert len(digests) == 2


def test_the_digest_of_code_ignores_comments_docstrings_and_layout(tmp_path):
    def digest(source):
        (tmp_path / "a.py").write_text(source)
        return code_digest.__wrapped__(tmp_path)

    plain = digest("def f():\n    return 1\n")
    assert digest('"""A."""\ndef f():\n    """B."""\n    return (1)  # c\n') == plain
    assert digest("def f():\n    return 2\n") != plain


def test_the_digest_of_code_can_leave_out_a_file_and_a_function(tmp_path):
    def digest(f=1, g=1, b=1):
        (tmp_path / "a.py").write_text(f"def f():\n    return {f}\ndef g():\n    return {g}\n")
        (tmp_path / "b.py").write_text(f"b = {b}")
        return code_digest.__wrapped__(tmp_path, ("a.py:f", "b.py", "c.py:g"))

    assert digest() == digest(f=2) == digest(b=2) != digest(g=2)
    runs = ["algo=ppo", "algo=ppo measure=episode_cvar", f"algo=ppo {LIMITED}"]
    assert library_digest(*runs) == code_digest()
    assert len({code_digest(), *map(library_digest, runs)}) == 4


@pytest.mark.parametrize(
    "plan",
    [
        *(
            f"algo={algo} measure={measure}"
            for algo in ("dppo", "iqn env=betting", "tqc")
            for measure in ("cvar", "episode_cvar")
        ),
        f"algo=ppo {LIMITED}",
        f"algo=sac {LIMITED}",
    ],
)
def test_other_runs_execute_none_of_the_code_that_their_digest_leaves_out(plan):
    called = set()
    build(plan)  # so that every import is done
    sys.setprofile(lambda frame, *_: called.add(frame.f_code))
    try:
        iterate(build(plan), 3)
    finally:
        sys.setprofile(None)
    names = {name for c in called for name in (c.co_filename, f"{c.co_filename}:{c.co_name}")}
    for choice, code in OPTIONAL_CODE.items():
        assert bool(names & {str(LIBRARY / name) for name in code}) == (choice in plan)


def test_a_control_replaces_the_mechanism_and_must_miss_the_bar():
    proof = Proof("algo=dppo measure=cvar measure.level=0.1", 475, control="measure=mean")
    assert proof.control_overrides == "algo=dppo measure=mean"
    good = outcomes(500, 500, 500)
    assert proof.is_met(good, outcomes(9, 9, 400)) and not proof.is_met(good, outcomes(9, 9, 480))
    assert not replace(proof, control_bar=300).is_met(good, outcomes(9, 9, 400))


@pytest.mark.parametrize(
    ("rule", "results", "met"),
    [
        (PROOF.rule, outcomes(500, 500, 474), False),
        (MedianSeed(), outcomes(500, 480, 250), True),
        (MedianSeed(), outcomes(500, 480, 249), False),
        (MedianSeed(), [each | {"random": None} for each in outcomes(500, 480, 9)], True),
        (NearlyEverySeed(3), outcomes(500, 500, 9), True),
        (NearlyEverySeed(3), outcomes(9, 500, 500), False),
        (NearlyEverySeed(3), outcomes(500, 9, 9), False),
        (NearlyEverySeed(3), outcomes(500, 500, 500, seconds=60), False),
    ],
)
def test_the_rules(rule, results, met):
    assert replace(PROOF, rule=rule).is_met(results, []) == met


def test_the_check_lists_missing_and_stale_rows(tmp_path, monkeypatch):
    path = tmp_path / "results.md"
    path.write_text("Before.\n\n<!-- all -->\n\nAfter.\n")

    def complaint(proof=PROOF):
        return "".join(page.complaints([proof], path))

    assert complaint().startswith("Missing")
    row = page.row_of(PROOF, outcomes(500, 500, 500), [])
    page.record({"all": [PROOF]}, PROOF, row, path)
    assert path.read_text() == f"Before.\n\n<!-- all -->\n{page.HEADER}{row}\nAfter.\n"
    assert not complaint()
    assert "config has changed" in complaint(replace(PROOF, bar=400))
    monkeypatch.setattr(page, "library_digest", lambda *_: "other")
    assert "code has changed" in complaint()
    for seconds, is_stale in ((899, True), (901, False)):
        old = re.sub(r"1 \| (config \w+), code \w+", rf"{seconds} | \1, commit abc", row)
        page.record({"all": [PROOF]}, PROOF, old, path)
        assert bool(complaint()) == is_stale


def test_every_row_belongs_to_one_proof():
    names = [proof.name for proof in PROOFS]
    assert len(set(names)) == len(names) and page.read_rows().keys() <= set(names)


def test_the_readme_repeats_the_recorded_rows(tmp_path):
    rows, readme = page.read_rows(), headlines.README.read_text(encoding="utf-8")
    assert headlines.table(rows) in readme
    name, path = "`algo=dppo env=pendulum` | mean", tmp_path / "README.md"
    path.write_text(readme, encoding="utf-8")
    old_seeds = rows[name].split(" | ")[2]
    headlines.repeat_in_readme(rows | {name: rows[name].replace(old_seeds, "1, 2, 3")}, path)
    assert path.read_text(encoding="utf-8") == readme.replace(old_seeds, "1, 2, 3")


def test_every_control_is_a_config_that_differs_from_its_run():
    """A mistyped control would otherwise be found only hours into `make results`."""
    for proof in (each for each in PROOFS if each.control):
        assert config_digest(proof.control_overrides) != config_digest(proof.overrides), proof.name


def test_the_cost_judge_sums_the_cost_and_not_the_reward(tmp_path):
    always_over = "env.wrappers=[{_target_:manyhead.envs.toy.stakes.SpeedLimit,speed:-99}]"
    run(
        tmp_path,
        "algo=ppo env=gym env.id=HalfCheetah-v5 env.kwargs.max_episode_steps=7",
        always_over,
    )
    assert Cost()(tmp_path, 1).score == 7
