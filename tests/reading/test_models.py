from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pytest
from huggingface_hub import try_to_load_from_cache

from replygate.adapters.encoders import bases
from replygate.adapters.encoders.local import ADAPTERS, ModelError, install_models, load_encoder, models_ready
from replygate.core.reading.vectors import compare


def test_it_embeds_a_text_alike_in_any_company():
    texts = [f"Where is parcel {number}?" for number in range(20)]
    vectors = load_encoder().embed(texts)
    assert vectors.dtype == np.float32
    assert np.array_equal(vectors[7], load_encoder().embed([texts[7]])[0])
    assert np.allclose(np.linalg.norm(vectors, axis=1), 1)
    assert load_encoder().embed([]).shape == (0, vectors.shape[1])


def test_it_puts_meaning_before_language():
    texts = ["Wo ist mein Paket?", "Where is my parcel?", "Wie ändere ich mein Passwort?"]
    vectors = load_encoder().embed(texts)
    itself, translation, same_language = compare(vectors[:1], vectors).overall[0]
    assert itself == pytest.approx(1, abs=1e-4)
    assert translation > same_language + 0.3


def test_it_loads_once_for_all_threads():
    with ThreadPoolExecutor(4) as pool:
        assert len({id(encoder) for encoder in pool.map(lambda _: load_encoder(), range(4))}) == 1
    assert models_ready()


def test_it_ships_small_adapters():
    assert 0 < sum(file.stat().st_size for file in ADAPTERS.iterdir()) < 10_000_000


def test_it_names_what_a_folder_of_models_lacks(tmp_path, monkeypatch):
    monkeypatch.setenv("REPLYGATE_MODELS", str(tmp_path / "built"))
    with pytest.raises(ModelError, match=r"is missing.*hf download"):
        install_models(tmp_path)
    (tmp_path / bases.MULTILINGUAL.name).mkdir()
    (tmp_path / bases.MULTILINGUAL.name / bases.WEIGHTS).write_bytes(b"half a download")
    with pytest.raises(ModelError, match="damaged"):
        install_models(tmp_path)
    assert not models_ready()


def test_it_says_what_to_do_when_the_download_fails(tmp_path, monkeypatch):
    def offline(*_, **__):
        raise OSError("no route")

    monkeypatch.setenv("REPLYGATE_MODELS", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.hf_hub_download", offline)
    with pytest.raises(ModelError, match=r"(?s)no route.*from a folder"):
        load_encoder()
    assert not models_ready()


def test_it_installs_from_a_folder_for_every_user_alike(tmp_path, monkeypatch):
    for base in bases.BASES:
        if not (weights := try_to_load_from_cache(base.repository, bases.WEIGHTS, revision=base.revision)):
            pytest.skip("The base models are not in this machine's Hugging Face cache")
        (tmp_path / base.name).symlink_to(Path(weights).parent)
    with TemporaryDirectory() as built:  # pytest would keep these 560 MB
        monkeypatch.setenv("REPLYGATE_MODELS", built)
        install_models(tmp_path)
        assert models_ready() and len({file.stat().st_mode for file in Path(built).glob("*/*")}) == 1
