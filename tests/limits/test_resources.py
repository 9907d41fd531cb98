"""The disk cache changes no result, models leave nothing behind, and includes stay in their folders."""

import contextlib
import gc
import sys
import threading
import weakref
import zipfile

import numpy as np
import openpyxl
import polars as pl
import pytest

import jigo
from jigo.compiler.ir.nodes import Status
from jigo.compiler.llvm import jit
from jigo.compiler.runtime import context, store


def density(mean):
    code = f"functions {{ real f() {{ return {mean}; }} }} parameters {{ real x; }} model {{ x ~ normal(f(), 1); }}"
    return jigo.Model(code=code).bind()


def slope(mean):
    return density(mean).log_density_gradient(np.zeros(1))[1].item()


def test_a_damaged_swapped_or_unwritable_cache_changes_no_result(tmp_path, monkeypatch):
    monkeypatch.setenv("JIGO_CACHE_DIR", str(tmp_path))
    slope(1)
    (first,) = (tmp_path / "code").iterdir()
    slope(2)
    (second,) = set((tmp_path / "code").iterdir()) - {first}
    sound = first.read_bytes()
    for content in (b"", sound[:-99], sound[:-99] + bytes(byte ^ 1 for byte in sound[-99:]), second.read_bytes()):
        first.write_bytes(content)
        assert slope(1) == 1
    first.unlink()
    first.mkdir()  # neither readable nor replaceable, even by root
    assert slope(1) == 1 and set((tmp_path / "code").iterdir()) == {first, second}
    monkeypatch.setenv("JIGO_CACHE_DIR", str(second / "under a file"))
    assert slope(1) == 1


def test_a_reader_never_sees_half_of_what_others_write(tmp_path, monkeypatch):
    monkeypatch.setenv("JIGO_CACHE_DIR", str(tmp_path))
    versions, seen = [(k, bytes([k]) * 200_000) for k in range(4)], []

    def use(version):
        for _ in range(25):
            store.keep("key", *version)
            seen.append(store.recall("key") in [*versions, *[None] * (sys.platform == "win32")])

    threads = [threading.Thread(target=use, args=[version]) for version in versions]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert seen == [True] * 100


def test_models_leave_no_objects_code_or_linkers_behind(monkeypatch):
    monkeypatch.setattr(jit, "_LOADS_PER_LINKER", 2)
    kept = density(0.5)

    def objects_after(means):
        assert [slope(mean) for mean in means] == list(means)
        gc.collect()
        return len(gc.get_objects())

    before = objects_after(np.arange(5) + 0.25)
    code = weakref.ref(density(0.75).native.owner[0].run.owner)
    assert objects_after(np.arange(5, 45) + 0.25) - before < 40
    assert code() is None
    assert kept.log_density_gradient(np.zeros(1))[1] == 0.5  # its linker is long out of use


def test_all_threads_share_one_limit_on_working_memory(monkeypatch):
    gc.collect()
    first, second = context.Context(), context.Context()
    first.grow(2**22)
    limit = context._bytes_in_use() + 2**24
    monkeypatch.setattr(context, "most_bytes", lambda: limit)
    with pytest.raises(jigo.JigoError, match="working memory"):
        second.grow(2**22)
    first.failure(Status.INTERRUPTED)  # gives its memory back
    second.grow(2**22)


@pytest.mark.parametrize("cells", [["XFD1048576"], ["ZZ1", "B900000"]])
def test_a_workbook_with_stray_far_cells_is_refused_before_it_is_allocated(tmp_path, cells):
    book, model = openpyxl.Workbook(), jigo.Model(code="data { int N; vector[N] y; }")
    book.active["A1"], book.active["A2"], book.active["AB1"] = "y", 1.5, "note"
    book.active["XFD2"].number_format = "0.00"  # formatted but empty
    book.save(path := tmp_path / "book.xlsx")
    assert model.read(path)["y"].tolist() == [1.5]
    for cell in cells:
        book.active[cell] = 2
    book.save(path)
    with pytest.raises(jigo.JigoError, match="limit of 50,000,000 cells"):
        model.read(path)


def test_a_cell_at_an_impossible_place_is_refused(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "book.xlsx", "w") as archive:
        archive.writestr("xl/worksheets/sheet1.xml", f'<row r="1"><c r="B{"9" * 30}"><v>1</v></c></row>')
    with pytest.raises(jigo.JigoError, match="a cell is at 'B999"):
        jigo.Model(code="data { real y; }").read(path)


def test_a_truncated_parquet_file_is_refused(tmp_path):
    model, path = jigo.Model(code="data { int N; vector[N] y; }"), tmp_path / "data.parquet"
    y = np.arange(3000.0)
    frame = pl.DataFrame({"y": y, "text": ["a", None, "b"] * 1000, "nested": [[1, 2], [], None] * 1000})
    frame.write_parquet(path, row_group_size=1100, data_page_size=500)
    np.testing.assert_array_equal(model.read(path)["y"], y)
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(jigo.JigoError, match="cannot be read as Parquet"):
        model.read(path)


def test_an_include_reaches_nothing_outside_the_folders_given(tmp_path, monkeypatch):
    home, twin = tmp_path / "home", tmp_path / "home2"  # the second begins with the name of the first
    (home / "parts").mkdir(parents=True)
    twin.mkdir()
    (twin / "far.stan").write_text("parameters { real secret; }")
    (home / "parts" / "onward.stan").write_text("#include ../home2/far.stan")
    with contextlib.suppress(OSError):
        (home / "door").symlink_to(twin, target_is_directory=True)
    if not (home / "door").exists():  # Wine reports success and makes nothing
        pytest.skip("this system does not let users make links")
    monkeypatch.chdir(twin)
    routes = [
        "../home2/far.stan",
        "parts/../../home2/far.stan",
        "door/far.stan",
        "parts/onward.stan",
        twin / "far.stan",
    ]
    for name in ["far.stan", *routes]:
        (home / "model.stan").write_text(f'#include "{name}"')
        with pytest.raises(jigo.JigoError, match="include_paths") as refusal:
            jigo.Model(home / "model.stan")
        assert "secret" not in str(refusal.value)
        assert jigo.Model(home / "model.stan", include_paths=twin).bind().dim == 1
    with pytest.raises(jigo.JigoError, match="no folder"):
        jigo.Model(code="#include far.stan")
