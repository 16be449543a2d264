"""A model's runs in PyTorch, with bfloat16 and channels last. In a study's folder: MODEL.

The residual CNN's whole step is a CUDA graph; C-Net goes through `torch.compile`. Runs share the graph or
the compilation. On a CPU both run eagerly.
"""

import copy
import sys
import time

import torch
from torch import nn
from torch.nn import functional

from histobench.methods.shared.scaling import fit_scaling
from histobench.study.params_file import load_params
from histobench.training.jobs import plan_jobs

CUDA = torch.cuda.is_available()
DEVICE = "cuda" if CUDA else "cpu"
torch.backends.cudnn.benchmark = True


def convolutions(before, after, kernels):
    pairs = zip([before] + [after] * len(kernels), kernels, strict=False)
    return nn.Sequential(*(m for n, k in pairs for m in (nn.Conv2d(n, after, k, padding=k // 2), nn.ReLU())))


class Residual(nn.Module):
    def __init__(self, shape, settings):
        super().__init__()
        filters = settings.filters
        inputs = [shape[2]] + [filters] * (2 * settings.blocks - 1)
        self.branches = nn.ModuleList(
            nn.ModuleList(convolutions(before, filters, [5]) for before in inputs) for _ in range(2)
        )
        flat = shape[0] * shape[1] * 2 * filters
        self.head = nn.Sequential(nn.Flatten(), nn.Dropout(settings.dropout), nn.Linear(flat, 2))

    def forward(self, matrix):
        ends = []
        for branch in self.branches:
            x = matrix
            for first, second in zip(branch[::2], branch[1::2], strict=True):
                x = first(x)
                x = x + second(x)
            ends.append(x)
        return self.head(torch.cat(ends, 1))


class CNet(nn.Module):
    def __init__(self, shape, settings):
        super().__init__()
        width, wide, units = settings.width, 4 * settings.width, 16 * settings.width
        pool, drop = nn.MaxPool2d(2), nn.Dropout(settings.dropout)

        def outer():
            sizes = zip(
                (3, width, 2 * width, wide), (width, 2 * width, wide, wide), settings.depths, strict=True
            )
            return nn.Sequential(*[m for a, b, n in sizes for m in (convolutions(a, b, [3] * n), pool)][:-1])

        def middle():
            blocks = [convolutions(before, wide, [3, 3, 3, 3, 1]) for before in (2 * wide, wide)]
            return nn.Sequential(*(m for block in blocks for m in (block, pool, drop)))

        self.outer = nn.ModuleList(outer() for _ in range(4))
        self.middle = nn.ModuleList(middle() for _ in range(2))
        self.inner = nn.Sequential(
            *(convolutions(2 * wide, wide, [3, 3, 1]), pool, nn.Flatten()),
            *(nn.Linear((shape[0] // 64) ** 2 * wide, units), nn.ReLU(), drop),
            *(nn.Linear(units, units), nn.ReLU(), drop, nn.Linear(units, 2)),
        )

    def forward(self, image):
        ends = [network(image) for network in self.outer]
        pairs = [network(torch.cat(ends[2 * n : 2 * n + 2], 1)) for n, network in enumerate(self.middle)]
        return self.inner(torch.cat(pairs, 1))


class Trainer:
    def __init__(self, job):
        self.settings = settings = job.settings
        self.epoch_seconds = []
        shape = job.examples("train").features.shape[1:]
        is_cnet = settings.kind == "cnet"
        network = (CNet if is_cnet else Residual)(shape, settings)
        assert sum(weight.numel() for weight in network.parameters()) == settings.parameters(shape, 2)
        self.network = network.to(DEVICE, memory_format=torch.channels_last)
        self.forward = torch.compile(network) if is_cnet and CUDA else network
        self.loss = functional.binary_cross_entropy_with_logits if is_cnet else functional.cross_entropy
        self.adam = torch.optim.Adam(
            network.parameters(), settings.learning_rate, fused=True, capturable=CUDA
        )
        self.graph = None
        if CUDA and not is_cnet:
            self.capture(shape)

    def logits(self, x, forward):
        with torch.autocast(DEVICE, torch.bfloat16, cache_enabled=False):
            return forward(x).float()

    def eager_step(self, x, y):
        self.adam.zero_grad(set_to_none=self.graph is None)
        self.loss(self.logits(x, self.forward), y).backward()
        self.adam.step()

    def capture(self, shape):
        self.x = torch.zeros(self.settings.batch_size, *shape, device=DEVICE).permute(0, 3, 1, 2)
        self.y = torch.zeros(self.settings.batch_size, 2, device=DEVICE)
        with torch.cuda.stream(torch.cuda.Stream()):
            for _ in range(3):
                self.eager_step(self.x, self.y)
        torch.cuda.synchronize()
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            self.eager_step(self.x, self.y)
        self.graph = graph

    def step(self, x, y):
        if self.graph is None or len(x) < self.settings.batch_size:
            self.eager_step(x, y)
        else:
            self.x.copy_(x)
            self.y.copy_(y)
            self.graph.replay()

    @torch.no_grad()
    def predict(self, x):
        self.network.eval()
        return torch.cat([self.logits(batch, self.network) for batch in x.split(self.settings.batch_size)])

    def run(self, job):
        torch.manual_seed(job.seed)
        for module in self.network.modules():
            if hasattr(module, "reset_parameters"):
                module.reset_parameters()
        for moments in self.adam.state.values():
            for moment in moments.values():
                moment.zero_()
        (x, y), validation, test = (on_device(job, part) for part in ("train", "validation", "test"))
        best, kept = torch.inf, self.network.state_dict()
        for _ in range(self.settings.epochs):
            began = time.perf_counter()
            self.network.train()
            for batch in torch.randperm(len(x), device=DEVICE).split(self.settings.batch_size):
                self.step(x[batch], y[batch])
            if (loss := self.loss(self.predict(validation[0]), validation[1])) < best:
                best, kept = loss, copy.deepcopy(self.network.state_dict())
            self.epoch_seconds.append(time.perf_counter() - began)
        self.network.load_state_dict(kept)
        return self.predict(test[0]).cpu()


def on_device(job, part):
    train, examples = job.examples("train"), job.examples(part)
    scaling = fit_scaling(train.features, train.rows, job.is_picture)
    x = torch.tensor(examples.features[examples.rows], device=DEVICE)
    mean, spread = (torch.tensor(each, device=DEVICE) for each in (scaling.mean, scaling.spread))
    return ((x - mean) / spread).permute(0, 3, 1, 2), torch.eye(2)[examples.targets].to(DEVICE)


if __name__ == "__main__":
    jobs = plan_jobs(load_params(), sys.argv[1])
    trainer = Trainer(jobs[0])
    print(sum(len(trainer.run(job)) for job in jobs), "predictions")
