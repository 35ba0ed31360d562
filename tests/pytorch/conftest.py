import os
import sys
from pathlib import Path

import pytest
import torch

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "examples" / "pytorch"))


@pytest.fixture
def gpu():
    if not torch.cuda.is_available():
        assert os.environ.get("STENCILKIT_REQUIRE_GPU") != "1", "STENCILKIT_REQUIRE_GPU is 1, but there is no GPU"
        pytest.skip("there is no GPU")
    return "cuda"


@pytest.fixture(params=["cuda", "cpu"])
def device(request):
    return request.getfixturevalue("gpu") if request.param == "cuda" else "cpu"
