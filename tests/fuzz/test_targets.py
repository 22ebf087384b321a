import pytest

from fuzz.targets import FINDS, TARGETS


@pytest.mark.parametrize("name", TARGETS)
def test_a_target_holds_on_its_seeds_and_on_what_the_fuzzer_once_found(name, tmp_path):
    target = TARGETS[name]
    for data in [*target.seeds(tmp_path / "seeds"), *(path.read_bytes() for path in FINDS.glob(f"{name}/*"))]:
        target.check(data, tmp_path)
