import numpy as np
import torch

from tedasr.lm.storage import load_ngrams
from tedasr.recipes.packing import LOG_STEP, pack, unpack
from tedasr.recipes.saving import read_system
from tedasr.recipes.system_files import load_gmm
from tedasr.text.lexicon import read_lexicon


def test_a_packed_system_comes_back_but_for_rounding(released, tmp_path):
    (folder := tmp_path / "unpacked").mkdir()
    pack(released, tmp_path / "packed.zip")
    unpack(tmp_path / "packed.zip", folder)
    assert read_system(folder).settings == read_system(released).settings
    before, after = (load_ngrams(each / "lm.safetensors").trie for each in (released, folder))
    for name in ("words", "first_child", "suffixes"):
        np.testing.assert_array_equal(getattr(before, name), getattr(after, name))
    np.testing.assert_allclose(before.log_probabilities, after.log_probabilities, atol=0.51 * LOG_STEP)
    before, after = (load_gmm(each / "second_pass.safetensors", torch.device("cpu")) for each in (released, folder))
    torch.testing.assert_close(before.variances, after.variances, rtol=0.005, atol=0)
    before, after = (read_lexicon(each / "lexicon.txt").entries for each in (released, folder))
    assert before.items() <= after.items()
