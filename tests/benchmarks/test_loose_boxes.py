from PIL import Image, ImageChops

from benchmarks.loose_boxes import Loosen, box_of
from model.datasets.samples import Sample


def test_a_crop_lands_in_its_known_box(tmp_path):
    Image.new("RGB", (64, 128), "blue").save(tmp_path / "wall.png")
    loosen = Loosen([Sample(tmp_path / "wall.png", "nobody", "hall")])
    samples = [Sample(tmp_path / f"{number}.jpg", "ann", "door") for number in range(20)]
    for sample in samples:
        scene = loosen(Image.new("RGB", (40, 90), "red"), sample)
        wall = Image.new("RGB", scene.size, "blue")
        assert ImageChops.difference(scene, wall).getbbox() == box_of(sample)
    assert len(set(map(box_of, samples))) == len(samples)
