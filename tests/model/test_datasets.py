import pytest

from model.datasets.changed_cameras import change
from model.datasets.layouts import read_calibration_set, read_test_set, read_training_set
from model.datasets.samples import DISTRACTOR, Sample
from model.errors import ModelError
from tests.pictures import crop, drawn


def lay_out(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    return root


def labels(samples):
    return [(sample.person, sample.camera) for sample in samples]


def test_market_1501s_layout_inside_its_archives_folder(tmp_path):
    lay_out(
        tmp_path / "Market-1501",
        "bounding_box_train/0002_c1s1_000451_03.jpg",
        "bounding_box_train/0007_c2s3_070952_01.jpg.jpg",
        "bounding_box_train/Thumbs.db",
        "bounding_box_train/._0002_c1s1_000451_03.jpg",
        "query/0001_c1s1_001051_00.jpg",
        "bounding_box_test/-1_c1s1_000401_03.jpg",
        "bounding_box_test/0000_c1s1_000151_01.jpg",
        "bounding_box_test/0001_c6s3_077467_01.jpg",
        "gt_bbox/0001_c1s1_001051_00.jpg",
    )
    assert labels(read_training_set(tmp_path)) == [("0002", "c1"), ("0007", "c2")]
    queries, gallery = read_test_set(tmp_path)
    assert labels(queries) == [("0001", "c1")]
    assert labels(gallery) == [(DISTRACTOR, "c1"), ("0001", "c6")]


def test_dukes_layout(tmp_path):
    lay_out(tmp_path, "bounding_box_train/0001_c2_f0046182.jpg")
    assert labels(read_training_set(tmp_path)) == [("0001", "c2")]


def test_a_folder_for_each_person(tmp_path):
    lay_out(tmp_path, "Ann/a.JPG", "Ann/Door/b.png", "Bo b/notes.txt", "__MACOSX/Ann/a.JPG")
    (tmp_path / "Bo b" / "no suffix").write_bytes(crop())
    assert labels(read_training_set(tmp_path)) == [("Ann", "door"), ("Ann", None), ("Bo b", None)]


@pytest.mark.parametrize("name", ["test", "train", "Gallery"])
def test_a_person_may_be_named_like_a_split(tmp_path, name):
    lay_out(tmp_path, f"{name}/a.jpg", "ann/a.jpg")
    assert {sample.person for sample in read_training_set(tmp_path)} == {name, "ann"}


def test_a_set_without_queries_asks_with_each_persons_first_crop_from_each_camera(tmp_path):
    lay_out(tmp_path, "a/x/1.jpg", "a/x/2.jpg", "a/y/3.jpg", "b/x/4.jpg")
    queries, gallery = read_test_set(tmp_path)
    assert sorted(sample.path.name for sample in queries) == ["1.jpg", "3.jpg"]
    assert len(gallery) == 4


def test_calibration_takes_the_test_splits_only_if_there_is_no_other(tmp_path):
    lay_out(tmp_path, "query/0001_c1s1_1_00.jpg", "bounding_box_test/0002_c2s1_1_00.jpg")
    lay_out(tmp_path, "bounding_box_test/0000_c1s1_000151_01.jpg")
    assert labels(read_calibration_set(tmp_path)) == [("0001", "c1"), ("0002", "c2")]
    lay_out(tmp_path, "train/0003_c1s1_1_00.jpg")
    assert labels(read_calibration_set(tmp_path)) == [("0003", "c1")]


def test_unlabelled_pictures_get_advice(tmp_path):
    with pytest.raises(ModelError, match="folder of their own"):
        read_training_set(lay_out(tmp_path, "a.jpg"))


@pytest.mark.parametrize(
    "text",
    [
        "path,person,camera\nx/1.jpg,ann,door\nx/2.jpg,bo,\n",
        "\ufeffPath;Person ID;CAMERA\r\nx\\1.jpg;Ann;Door\r\n;;\r\n\r\nx\\2.jpg;BO;\r\n",
        "Crops of March\t\t\n\ncamera\tfile\tperson\ndoor\tx/1.jpg\tann\n\tx/2.jpg\tbo",
        'sep=,\n"path", "person", "camera", "note"\n"x/2.jpg", "bo"\n x/1.jpg , ann , door ,"a, b"',
    ],
)
def test_a_csv_as_people_save_it(tmp_path, text):
    (lay_out(tmp_path, "x/1.jpg", "x/2.jpg") / "list.csv").write_bytes(text.encode())
    assert labels(read_training_set(tmp_path / "list.csv")) == [("ann", "door"), ("bo", None)]


def test_a_csv_with_splits(tmp_path):
    rows = "path,person,split\n1.jpg,a,Train\n2.jpg,b,query\n3.jpg,b,test\n"
    (lay_out(tmp_path, "1.jpg", "2.jpg", "3.jpg") / "list.csv").write_text(rows)
    assert labels(read_training_set(tmp_path / "list.csv")) == [("a", None)]
    queries, gallery = read_test_set(tmp_path / "list.csv")
    assert (queries[0].path.name, gallery[0].path.name) == ("2.jpg", "3.jpg")


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"1.jpg,ann,door\n", "no header row"),
        (b"path,person\n", "lists no crops"),
        (b"path,person\n\n2.jpg,ann\n", "line 3: there is no file"),
        (b"path,person\n1.jpg,\n", "line 2: the person is empty"),
        (b"path,person\n1.jpg,ann\n1.jpg,bo\n", "line 3: 1.jpg was listed before"),
        (b"file,image,person\n1.jpg,1.jpg,ann\n", "file and image could each be the path"),
        ("path,person\n1.jpg,Zoë\n".encode("cp1252"), "not UTF-8"),
    ],
)
def test_a_bad_csv_names_its_fault(tmp_path, data, cause):
    (lay_out(tmp_path, "1.jpg") / "list.csv").write_bytes(data)
    with pytest.raises(ModelError, match=cause):
        read_training_set(tmp_path / "list.csv")


def test_a_changed_camera_is_repeatable_and_differs_from_the_next(tmp_path):
    first, again, other = (change(drawn(), Sample(tmp_path / "1.jpg", "a", c)) for c in "xxy")
    assert first.tobytes() == again.tobytes() != other.tobytes()
