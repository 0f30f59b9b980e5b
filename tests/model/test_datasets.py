import pytest
from hypothesis import given
from hypothesis import strategies as st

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


@pytest.mark.parametrize("name", ["test", "train", "Gallery", "Val", "train driver"])
def test_a_person_may_be_named_like_a_split(tmp_path, name):
    lay_out(tmp_path, f"{name}/a.jpg", "ann/a.jpg")
    assert {sample.person for sample in read_training_set(tmp_path)} == {name, "ann"}


@pytest.mark.parametrize("person", ["train driver", "val"])
def test_people_and_cameras_with_a_splits_word_in_their_names(tmp_path, person):
    lay_out(tmp_path, "ann/gallery/1.jpg", "ann/door/1.jpg", f"{person}/door/1.jpg")
    expected = [("ann", "door"), ("ann", "gallery"), (person, "door")]
    assert labels(read_training_set(tmp_path)) == expected


@given(
    st.sampled_from(["{}", "bbox_{}", "mask_{}_v2", "{}_set", "Site B {}", "rgb/{}"]),
    st.sampled_from(
        [("train", "test"), ("Training", "Testing"), ("train", "val"), ("train", "gallery")]
    ),
    st.sampled_from(["{}_c1_0.jpg", "{}/1.jpg", "{}/door/1.jpg"]),
)
def test_a_splits_folder_is_never_a_person(tmp_path_factory, form, words, crop_of):
    root = tmp_path_factory.mktemp("set")
    for word, people in zip(words, ("12", "34"), strict=True):
        lay_out(root / form.format(word), *map(crop_of.format, people))
    assert [sample.person for sample in read_training_set(root)] == ["1", "2"]
    assert [sample.person for sample in read_test_set(root)[1]] == ["3", "4"]


@pytest.mark.parametrize(
    "folders",
    [
        ("query", "gallery", "gt_query"),
        ("image_query", "image_test", "image_train"),
        ("test_probe", "test_gallery", "val"),
        ("test/query", "test/gallery", "train"),
        ("occluded_body_images", "whole_body_images", "notes"),
    ],
)
def test_other_names_for_the_queries_and_the_gallery(tmp_path, folders):
    lay_out(tmp_path, *(f"{name}/00{number}/1.jpg" for number, name in enumerate(folders)))
    assert list(map(labels, read_test_set(tmp_path))) == [[("000", None)], [("001", None)]]


def msmt17(root, train, test):
    def name(person, camera):
        return f"{person:04}/{person:04}_000_{camera:02}_0303morning_0015_0.jpg"

    lists = {
        "train": [(0, 1), (1, 12)],
        "val": [(0, 2)],
        "query": [(0, 3)],
        "gallery": [(0, 4), (1, 5)],
    }
    for split, crops in lists.items():
        lay_out(root / (train if split in ("train", "val") else test), *(name(*c) for c in crops))
        rows = (f"{name(person, camera)} {person}\r\n" for person, camera in crops)
        (root / f"list_{split}.txt").write_text("".join(rows))
    return root


@pytest.mark.parametrize("folders", [("train", "test"), ("mask_train_v2", "mask_test_v2")])
def test_msmt17_is_read_from_its_lists(tmp_path, folders):
    msmt17(tmp_path / "MSMT17", *folders)
    assert labels(read_training_set(tmp_path)) == [("0000", "c1"), ("0001", "c12")]
    assert list(map(labels, read_test_set(tmp_path))) == [
        [("0000", "c3")],
        [("0000", "c4"), ("0001", "c5")],
    ]


@pytest.mark.parametrize(
    ("row", "cause"), [("0000/gone.jpg 0", "there is no file"), ("0000/1.jpg", "a row is")]
)
def test_a_bad_row_of_a_list_is_named(tmp_path, row, cause):
    with (msmt17(tmp_path, "train", "test") / "list_train.txt").open("a") as file:
        file.write(row)
    with pytest.raises(ModelError, match=f"line 3: {cause}"):
        read_training_set(tmp_path)


@pytest.mark.parametrize(
    "names",
    [
        "00-1/00-1C1T0001F001 0000/0000C1T0001F001 0002/0002C6T0001F001",
        "-1/-1_c1s1_000401_03 0000/0000_c1s1_000151_01 0002/0002_c6s1_000151_01",
    ],
)
def test_junk_and_distractors_are_known_in_folders_too(tmp_path, names):
    lay_out(tmp_path / "bbox_test", *(f"{name}.jpg" for name in names.split()))
    assert labels(read_test_set(tmp_path)[1]) == [(DISTRACTOR, "c1"), ("0002", "c6")]


def test_a_tracklets_folder_is_not_a_camera(tmp_path):
    lay_out(tmp_path, "train/0001/0007/0001_C6_F0099_X30823.jpg")
    assert labels(read_training_set(tmp_path)) == [("0001", "c6")]


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        ("np/detected/query/1_c1.jpg np/labeled/query/1_c1.jpg", "pick detected or labeled"),
        ("a/v1/train/ann/1.jpg b/bounding_box_train/1_c1.jpg", "pick a/v1 or b"),
        ("train_day/ann/1.jpg train_night/bo/1.jpg", "could each be the train split"),
        ("train/door/1.jpg ann/door/1.jpg", "could be a split, or a person"),
        ("train/1.jpg test/2.jpg", "can't tell who"),
        ("campus/0001001.png campus/0002001.png", "can't tell who"),
        ("cam_a/000_45.bmp cam_b/000_90.bmp", "VIPeR"),
        ("Thermal/1/a.bmp Visible/1/a.bmp", "RegDB"),
        ("train/A/001/cropped_rgb001.jpg train/C/001/cropped_rgb001.jpg", "PRCC"),
        ("cam1/ann/1.jpg cam2/ann/1.jpg", "a folder for each camera"),
        (" ".join(f"{camera}/{n}/1.jpg" for camera in "xy" for n in range(31)), "CAMERA/PERSON"),
        (" ".join(f"day{n % 2}/000{n}_c1s1_000451_03.jpg" for n in range(4)), "several people"),
    ],
    ids=lambda value: value[:30],
)
def test_folders_that_are_not_people_are_refused(tmp_path, names, cause):
    with pytest.raises(ModelError, match=cause):
        read_training_set(lay_out(tmp_path, *names.split()))


def test_one_name_in_two_spellings_is_one_person(tmp_path):
    one, other = "query/Zoë Li/Tür/1.jpg", "gallery/zoe\u0308\u00a0li/TU\u0308R/1.jpg"
    lay_out(tmp_path, one, other)
    assert list(map(labels, read_test_set(tmp_path))) == [[("Zoë Li", "tür")]] * 2
    rows = (f"{name},{','.join(name.split('/')[1:3])}\n" for name in (one, other))
    (tmp_path / "list.csv").write_text("path,person,camera\n" + "".join(rows))
    assert labels(read_training_set(tmp_path / "list.csv")) == [("zoë li", "tür")] * 2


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
        (b'path,person\n1.jpg,"ann\n2.jpg,bo\n', "line 2: a quote"),
        (b"path,person,split\n1.jpg,ann,spare\n", "line 2: the split is 'spare'"),
        (b'path,person\n1.jpg,"ann\nlee"\n', "line 2: its person holds a line break"),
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
