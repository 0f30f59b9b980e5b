import csv
import itertools
import math
import subprocess
import sys
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from model.datasets.holdout import hold_out
from model.datasets.layouts import read_training_set
from model.datasets.samples import Sample
from model.errors import ModelError
from model.export.reference import CheckpointEmbedder
from model.network.three_branch import ThreeBranchNetwork
from model.runtime.resizing import to_pixels
from model.training import losses
from model.training.augmentation import augment, compress, decolour, reframe
from model.training.checkpoint import load_checkpoint
from model.training.classifiers import CentroidClassifier
from model.training.crops import Crops, views_of
from model.training.pruning import pruned
from model.training.recipe import Augmentation, Batches, Loss, Schedule, load_recipe
from model.training.run import Run
from model.training.sampler import Sampler
from model.training.schedule import rate_factor
from model.training.splicing import splice
from model.training.start import load_start, starting_network
from model.training.validation import Necks, extract, mean_average_precision
from tests.pictures import draw_people, drawn


@pytest.fixture
def start_run(people, tiny_recipe, tmp_path):
    def start(folder="run", epochs=2, budget=None, data=(people,), sites=(), **changes):
        recipe = load_recipe(str(tiny_recipe))
        recipe = replace(recipe, schedule=replace(recipe.schedule, epochs=epochs), **changes)
        sets, others = (
            {f"{kind} {n}": read_training_set(path) for n, path in enumerate(paths)}
            for kind, paths in (("set", data), ("site", sites))
        )
        return Run(recipe, sets, tmp_path / folder, torch.device("cpu"), budget, others)

    return start


def same_weights(a, b):
    return all(torch.equal(t, b.network.weights()[name]) for name, t in a.network.weights().items())


def test_triplet_mining_and_loss_by_hand():
    points = torch.tensor([[0.0], [1], [4], [5], [7], [20]])
    distances = losses.pairwise_distances(points)
    positive, negative, nearest = losses.mine(distances, torch.tensor([0, 0, 0, 1, 1, 1]))
    assert positive.tolist() == [2, 2, 0, 5, 5, 3]
    assert negative.tolist() == [3, 3, 3, 2, 2, 2]
    assert nearest.tolist() == [1, 0, 1, 4, 3, 4]
    far, near = torch.tensor([4.0, 1]), torch.tensor([1.0, 3])
    assert losses.triplet(far, near, 0.3) == pytest.approx(3.3 / 2)
    soft = (math.log1p(math.exp(3)) + math.log1p(math.exp(-2))) / 2
    assert losses.triplet(far, near, 0) == pytest.approx(soft)


@given(st.lists(st.integers(1, 9), min_size=2, max_size=12), st.integers(0, 99), st.booleans())
def test_a_batch_is_p_people_by_k_crops_from_several_cameras(counts, seed, lookalikes):
    rng = np.random.default_rng(seed)
    people = rng.permutation(np.repeat(np.arange(len(counts)), counts))
    cameras = rng.integers(0, 3, len(people))
    centres = rng.normal(size=(len(counts), 4)) if lookalikes else None
    upper, lower = Sampler(people, cameras, p=5, k=4).batch(rng, centres)
    assert upper.tolist() == lower.tolist()
    batch = upper.reshape(-1, 4)
    assert len(set(people[batch[:, 0]])) == len(batch) == min(5, len(counts))
    for rows in batch:
        (person,) = set(people[rows])
        assert len(set(rows)) == min(4, counts[person])
        assert set(cameras[rows]) == set(cameras[people == person])


@given(st.integers(2, 12), st.integers(0, 9), st.integers(0, 99))
def test_a_spliced_person_is_made_of_two_others_in_the_batch(count, spliced, seed):
    people = np.repeat(np.arange(count), 3)
    sampler = Sampler(people, np.zeros_like(people), p=9, k=4)
    halves = people[sampler.batch(np.random.default_rng(seed), spliced=spliced)]
    pairs, crops = np.unique(halves.T, axis=0, return_counts=True)
    assert crops.tolist() == [4] * min(9, count)
    real = {upper for upper, lower in pairs if upper == lower}
    assert len(pairs) - len(real) == min(spliced, len(pairs) // 3)
    assert set(pairs.ravel()) == real


def test_crops_are_spliced_once_near_the_waist():
    torch.manual_seed(0)
    upper = torch.ones(32, 100, 4, 3, dtype=torch.uint8)
    column = splice(upper, 0 * upper)[:, :, 0, 0].int()
    assert (column.diff(dim=1) <= 0).all()
    assert 45 < column.sum(dim=1).min() < column.sum(dim=1).max() < 62


def test_a_spliced_crop_counts_as_both_people_and_matches_neither(start_run):
    run = start_run()
    run.objective.whole.weight.data.normal_()
    features, boxes = run.network(run.crops.pixels[:6]), torch.tensor([[0.0, 0, 1, 1]] * 6)

    def term(name, upper, lower):
        return run.objective(features, 2 * torch.tensor([upper, lower]), boxes, slice(0, 6))[
            name
        ].item()

    upper, lower, apart = [0, 0, 1, 1, 0, 0], [0, 0, 1, 1, 1, 1], [0, 0, 1, 1, 2, 2]
    both = 0.55 * term("identity", upper, upper) + 0.45 * term("identity", lower, lower)
    assert term("identity", upper, lower) == pytest.approx(both, rel=1e-5)
    assert term("triplet", upper, lower) == term("triplet", apart, apart)


def test_imprinted_classifiers_know_their_people_before_any_step(start_run):
    run = start_run()
    necks = extract(run.network, run.crops.pixels)
    people = torch.arange(run.objective.whole.out_features)
    whole = torch.randn(len(people), necks.whole.shape[1])
    run.objective.imprint(Necks(whole, necks.region[people], necks.stripes[people]), people)
    assert run.objective.whole(whole).argmax(dim=1).tolist() == people.tolist()


def test_a_shrunk_crop_lands_in_the_box_that_is_reported():
    torch.manual_seed(0)
    images = torch.zeros(16, 3, 200, 100)
    images[:8] = 1  # these get the black ones as backgrounds
    moved, boxes = reframe(images, loose_rate=1, cut_rate=0)
    for image, box in zip(moved[:8], boxes, strict=False):
        rows, columns = torch.nonzero(image[0] > 0.5).T
        seen = [columns.min() / 100, rows.min() / 200, columns.max() / 100, rows.max() / 200]
        assert box.tolist() == pytest.approx(np.array(seen), abs=0.02)


def test_a_cut_crop_loses_its_feet_and_keeps_its_head():
    torch.manual_seed(0)
    heights = torch.linspace(0, 1, 200)[:, None].expand(32, 3, 200, 100)
    whole, cut = (reframe(heights, 0, rate)[0][:, 0, [0, -1], 50].mean(dim=0) for rate in (0, 1))
    assert abs(cut[0] - whole[0]) < 0.03
    assert cut[1] < 0.85 < 0.95 < whole[1]


def test_compression_loses_detail_but_not_the_picture():
    torch.manual_seed(0)
    images = torch.tensor(to_pixels(drawn(), 168, 84)).permute(2, 0, 1)[None] / 255
    assert 0.005 < (compress(images) - images).abs().mean() < 0.05


def test_augmentation_changes_each_crop_its_own_way():
    torch.manual_seed(0)
    pixels = torch.tensor(to_pixels(drawn(), 56, 28)).expand(8, -1, -1, -1)
    changed, _ = augment(pixels, Augmentation(*[0.5] * 10))
    assert changed.shape == pixels.shape
    assert 0 <= changed.min() < changed.max() <= 255
    assert len(changed.flatten(1).unique(dim=0)) == 8


def test_the_rate_warms_up_then_falls():
    cosine = Schedule(1, 1, 1, 0, warm_up=0.2)
    assert [rate_factor(cosine, p) for p in (0.2, 0.6, 1)] == pytest.approx([1, 0.5, 0])
    assert rate_factor(cosine, 0) < 0.1
    stepped = replace(cosine, drops=(0.4, 0.7))
    assert [rate_factor(stepped, p) for p in (0.3, 0.5, 0.9)] == pytest.approx([1, 0.1, 0.01])


def test_validation_map_by_hand():
    crops = Crops(torch.empty(3), torch.tensor([0, 0, 1]), torch.tensor([0, 1, 0]))
    scores = torch.tensor([[1, 0.2, 0.5], [0.2, 1, 0.1], [0.5, 0.1, 1]])
    assert mean_average_precision(scores, crops) == pytest.approx(75)


def test_held_out_people_are_not_trained_on(tmp_path):
    samples = [Sample(tmp_path / f"{n}", f"person {n // 2}", None) for n in range(200)]
    training, held_out = hold_out(samples, 0.1)
    assert (len(training), len(held_out)) == (180, 20)
    assert not {s.person for s in training} & {s.person for s in held_out}


@pytest.mark.parametrize(
    "recipe",
    [
        {},
        {"batches": Batches(4, 2, spliced=1), "loss": Loss(imprint=True)},
        {"loss": Loss(classifier="centroids", contrastive=1)},
    ],
)
def test_a_resumed_run_ends_as_an_unbroken_one_does(start_run, recipe):
    start_run = partial(start_run, **recipe)
    whole = start_run("whole")
    list(whole.steps())
    stopped = start_run("stopped")
    list(itertools.islice(stopped.steps(), 2))
    stopped.save()
    resumed = start_run("stopped")
    assert len(list(resumed.steps())) == whole.history.steps - 2
    assert same_weights(whole, resumed)
    other = start_run("other", seed=1)
    list(other.steps())
    assert not same_weights(whole, other)


def test_a_blended_run_ends_between_its_start_and_an_unblended_one(start_run):
    first = start_run("first", epochs=1)
    list(first.steps())
    plain, blended = (start_run(name, epochs=1, start=str(first.folder)) for name in "ab")
    blended.recipe = replace(plain.recipe, schedule=replace(plain.recipe.schedule, blend=0.25))
    for run in (plain, blended):
        list(run.steps())
    start, end, between = (
        load_checkpoint(run.folder).network["regions.reduce.weight"]
        for run in (first, plain, blended)
    )
    assert not torch.allclose(start, end, atol=1e-5)
    assert torch.allclose(between, 0.25 * start + 0.75 * end, atol=1e-7)


def test_shares_that_are_too_large_are_named():
    with pytest.raises(ValueError, match=r"schedule\.blend can't be 1\.5"):
        Schedule(1, 1, 1, 0, blend=1.5)
    with pytest.raises(ValueError, match="over a third of 16"):
        Batches(spliced=6)


@pytest.mark.parametrize("start", [load_recipe("refine").start, "random", "model.safetensors"])
def test_blending_with_untrained_branches_is_refused(start, tmp_path):
    recipe = replace(load_recipe("refine"), start=start)
    with pytest.raises(ModelError, match="give --start"):
        Run(recipe, {}, tmp_path, torch.device("cpu"))


def test_people_of_one_name_in_two_sets_are_two_people_and_share_no_batch(start_run, people):
    run = start_run(data=[people, people])
    assert run.history.data["people"] == run.objective.people == 12
    rng = np.random.default_rng(0)
    drawn_from = [
        {person for _ in range(20) for person in run.crops.people[sampler.batch(rng)[0]].tolist()}
        for sampler in run.samplers
    ]
    assert drawn_from == [set(range(6)), set(range(6, 12))]


def test_each_set_needs_its_weight(start_run, people):
    with pytest.raises(ModelError, match="each of the 2 data sets"):
        start_run(data=[people, people], batches=Batches(set_weights=(1,)))


def test_another_site_validates_and_is_not_trained_on(start_run, people):
    run = start_run(epochs=1, sites=[people, people])
    list(run.steps())
    assert len(run.crops) == 36
    assert {"map_site 0", "map_site 1"} < run.history.curves[0].keys()
    assert list(run.history.validation_maps) == ["site 0", "site 1"]


def test_a_crop_is_judged_by_its_persons_other_cameras_against_its_sets_strangers():
    classifier = CentroidClassifier(2, torch.tensor([0, 0, 1, 2]), scale=10, margin=0.2)
    classifier.imprint(torch.tensor([[3.0, 0], [2, 0], [0, 1], [1, 1]]), torch.arange(4))
    classifier.follow(torch.tensor([[0.0, 5]]), torch.tensor([1]))
    assert classifier.weight[1].tolist() == pytest.approx([0.4 / 0.52**0.5, 0.6 / 0.52**0.5])
    loss = classifier.loss(torch.tensor([[0.0, 7]]), torch.tensor([1]), rivals=slice(0, 2))
    assert loss == pytest.approx(math.log1p(math.exp(10 * (1 - 0 + 0.2))))


def test_the_contrastive_term_by_hand():
    vectors, people = torch.eye(2)[[0, 1, 0, 1]], torch.tensor([0, 0, 1, 1])
    expected = math.log(2 + math.exp(1 / losses.TEMPERATURE))
    assert losses.contrastive(vectors, people) == pytest.approx(expected)


def test_rewinding_moves_only_the_backbone_toward_its_published_weights(tiny_recipe, monkeypatch):
    def fill(network, source):
        for weight in network.weights().values():
            weight.fill_(source == "backbone")

    monkeypatch.setattr("model.training.start.load_start", fill)
    network = starting_network(replace(load_recipe(str(tiny_recipe)), rewind=0.25))
    for name, weight in network.weights().items():
        assert (weight == 0.25 * name.startswith("backbone.")).all()


def test_several_starts_count_alike_and_are_averaged_before_rewinding(tiny_recipe, monkeypatch):
    def fill(network, source):
        for weight in network.weights().values():
            weight.fill_({"a": 1, "b": 2, "c": 9, "backbone": 0}[source])

    monkeypatch.setattr("model.training.start.load_start", fill)
    recipe = replace(load_recipe(str(tiny_recipe)), start="a", average_with=("b", "c"), rewind=0.25)
    for name, weight in starting_network(recipe).weights().items():
        assert torch.allclose(weight, torch.tensor(3.0 if name.startswith("backbone.") else 4.0))
    with pytest.raises(ValueError, match="only trained models"):
        replace(recipe, average_with=("random",))


@pytest.mark.parametrize(("per_camera", "owners"), [(False, [0, 1]), (True, [0, 0, 1])])
def test_a_view_is_a_person_or_a_person_on_one_camera(per_camera, owners):
    seen = [("ann", "door"), ("ann", "yard"), ("ann", "yard"), ("bob", "door")]
    views, found = views_of([Sample(None, *each) for each in seen], per_camera)
    assert (found.tolist(), found[views].tolist()) == (owners, [0, 0, 0, 1])


def test_pruning_keeps_what_a_layer_with_spare_units_and_heads_gives(tiny_recipe):
    torch.manual_seed(0)
    shape = replace(load_recipe(str(tiny_recipe)).network, blocks=2, mlp_units=64)
    teacher, pixels = ThreeBranchNetwork(shape).eval(), 255 * torch.rand(64, 56, 28, 3)
    for block in teacher.backbone.blocks:
        block.mlp.layer[2].weight.data[:, ::2] = 0
        block.attention.layer.out.weight.data[:, 64:192] = 0
    student = pruned(teacher, replace(shape, mlp_units=32, heads=4), pixels[:48])
    assert sum(p.numel() for p in student.parameters()) < sum(
        p.numel() for p in teacher.parameters()
    )
    ours, theirs = (network.encode(pixels[48:])[0] for network in (student, teacher))
    assert (ours - theirs).square().mean() < 0.01 * theirs.var(dim=0).mean()
    with pytest.raises(ModelError, match="mlp_units is more"):
        pruned(teacher, replace(shape, mlp_units=65), pixels)


def test_distilling_draws_a_pruned_network_toward_its_teacher(start_run, tiny_recipe):
    shape = replace(load_recipe(str(tiny_recipe)).network, blocks=2, mlp_units=64)
    list((teacher := start_run("teacher", network=shape)).steps())
    small = replace(shape, mlp_units=8, pool_after=1, height=42, stripe_channels=99)
    changes = {"network": small, "start": str(teacher.folder), "loss": Loss(distillation=20)}
    run = start_run(epochs=6, **changes)

    def error():
        return run.teacher.loss(run.network(run.pixels), *run.teacher.encode(run.pixels))

    before = error()
    list(run.steps())
    assert error() < 0.85 * before
    assert run.network.encode(run.pixels[:1])[1].shape[2:] == (3, 1)
    assert start_run(epochs=6, **changes).history.finished  # and it resumes


def test_a_night_crop_has_no_colour():
    images = decolour(torch.rand(4, 3, 8, 4))
    assert (images == images[:, :1]).all()


def test_a_folder_with_another_run_is_not_overwritten(start_run):
    start_run().save()
    with pytest.raises(ModelError, match="other recipe"):
        start_run(seed=1)


def test_the_budget_ends_a_run_with_a_finished_checkpoint(start_run):
    run = start_run(epochs=10**6, budget=0.3)
    assert list(run.steps())[-1].progress == 1
    assert load_checkpoint(run.folder).history.finished


def test_branches_are_weighed_on_held_out_people(start_run, tmp_path):
    data = draw_people(tmp_path / "data", crops=1)
    for person in list(data.iterdir()):
        (data / f"{person.name}-twin").mkdir()
        for path in person.rglob("*.png"):
            (data / f"{person.name}-twin" / path.name).write_bytes(path.read_bytes())
    run = start_run(data=[data], validation=0.5)
    list(run.steps())
    with (run.folder / "curves.csv").open() as file:
        curves = list(csv.DictReader(file))
    assert [float(row["epoch"]) for row in curves] == [1, 2]
    assert 0 < float(curves[-1]["validation_map"]) <= 100
    assert 0 < load_checkpoint(run.folder).history.validation_map <= 100


def test_a_region_branch_that_is_turned_off_has_no_part(start_run):
    run = start_run(epochs=1, loss=Loss(regions=0))
    list(run.steps())
    assert run.history.curves[0]["regions"] == run.history.curves[0]["proposals"] == 0
    vectors, _, _ = run.network.eval().describe(run.crops.pixels[:2])
    assert not vectors[:, run.network.backbone.channels :].any()


@pytest.mark.parametrize("steered", [False, True])
def test_the_identity_losses_move_the_boxes_only_if_steered(tiny_recipe, steered):
    torch.manual_seed(0)
    network = ThreeBranchNetwork(replace(load_recipe(str(tiny_recipe)).network, steered=steered))
    network(255 * torch.rand(2, 56, 28, 3)).regions.stripes.square().sum().backward()
    moved = network.regions.predict.weight.grad
    assert (moved is not None and bool(moved.abs().sum() > 0)) == steered


def test_fine_tuning_starts_from_the_bundled_models_descriptors(embedder):
    recipe = load_recipe("fine-tune")
    network = ThreeBranchNetwork(recipe.network).eval()
    load_start(network, recipe.start)
    pixels = to_pixels(drawn(), recipe.network.height, recipe.network.width)[None]
    with torch.no_grad():
        vectors, _, _ = network.describe(torch.tensor(pixels))
    assert vectors[0].numpy() @ embedder.embed(pixels).vectors[0] > 0.98


def test_weights_of_another_network_are_refused(start_run):
    with pytest.raises(ModelError, match="don't fit"):
        start_run(start="bundled")


def test_a_manifest_holds_no_local_path(start_run, tmp_path):
    start_run("first").save()
    start_run("second", start=str(tmp_path / "first")).save()
    manifest = CheckpointEmbedder(load_checkpoint(tmp_path / "second"), "second").manifest
    assert manifest.training["recipe"]["start"] == "first"


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("epochs = 10", "epoch = 10", "unknown key schedule.epoch"),
        ("epochs = 10", "", "schedule.epochs is missing"),
        ("epochs = 10", 'epochs = "10"', "schedule.epochs must be of type int"),
        ('"dinov2-small"', '"vgg"', "network.backbone must be one of"),
        ("crops = 3", "crops = 1", "at least 2"),
        ("3e-3", "nan", "schedule.head_rate"),
        ("3e-3", "inf", "schedule.head_rate can't be inf"),
        ("erase = 0.1", "erase = 40", "augmentation.erase can't be 40"),
        ("[batches]", "[batches", "line"),
    ],
)
def test_a_bad_recipe_names_its_fault(tiny_recipe, tmp_path, old, new, cause):
    (tmp_path / "bad.toml").write_text(tiny_recipe.read_text().replace(old, new))
    with pytest.raises(ModelError, match=cause):
        load_recipe(str(tmp_path / "bad.toml"))


def test_training_imports_no_serving_library():
    code = "import sys, service.cli.main, model.training.run; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "torch" in loaded
    assert not {"onnx", "onnxruntime", "faiss", "fastapi", "pydantic", "httpx"} & set(loaded)
