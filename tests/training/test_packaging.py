import os
import shutil
import subprocess
import sys

import pytest
import spacy


@pytest.fixture
def package(run, tmp_path):
    def invoke(folder, *options, name="san_juan"):
        return run("package", folder, "--name", name, "--out", tmp_path / "wheels", *options, vocabulary=None)

    return invoke


def test_refuses_a_model_of_real_notes_unless_told(run, package, gold, tmp_path):
    real = tmp_path / "real.txt"
    real.write_text("Doña Eulalia tiene [desvelos](insomnia).", encoding="utf-8")
    result = run("train", "spancat", gold, "--dev", real, "--out", tmp_path / "model", "--steps", 1)
    assert "may hold words of real notes" in result.output
    result = package(tmp_path / "model")
    assert result.exit_code == 1 and "--allow-real-notes" in result.output
    assert not (tmp_path / "wheels").exists()
    assert package(tmp_path / "model", "--allow-real-notes").exit_code == 0
    assert [path.name for path in (tmp_path / "wheels").iterdir()] == ["es_san_juan-1.0.0-py3-none-any.whl"]


def test_refuses_a_pipeline_that_was_saved_again_after_reading_notes(package, trained, tmp_path):
    folder = shutil.copytree(trained / "spancat", tmp_path / "model")
    nlp = spacy.load(folder)
    nlp("Doña Eulalia")
    nlp.to_disk(folder)
    assert "changed after its training" in package(folder).output


@pytest.mark.parametrize("name", ["psych_concepts", "es_psych_concepts", "San Juan", "../up"])
def test_refuses_our_own_name_and_broken_ones(package, trained, tmp_path, name):
    assert package(trained / "hybrid", name=name).exit_code == 1
    assert not (tmp_path / "wheels").exists()


@pytest.mark.real
def test_wheel_of_a_synthetic_model_installs_and_loads(package, trained, tmp_path):
    assert package(trained / "hybrid").exit_code == 0
    wheel, site = next((tmp_path / "wheels").iterdir()), tmp_path / "site"
    subprocess.run([sys.executable, "-m", "pip", "install", "--no-deps", "--target", site, wheel], check=True)
    code = "import spacy; print(spacy.load('es_san_juan')('Refiere desvelos.').cats['insomnia'])"
    environment = os.environ | {"PYTHONPATH": str(site)}
    assert subprocess.check_output([sys.executable, "-c", code], env=environment, text=True).strip() == "1.0"
