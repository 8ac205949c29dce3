"""What `Machine.call` runs beside the simulated device, to look inside the product."""

import os
import sys

import torch

from cascade import Config
from cascade.doctor import trial, workload
from cascade.models import network as networks
from cascade.models.encoders import Pretrained
from cascade.models.tokens import NoteTokenizer, Reading
from cascade.training import code_vectors
from cascade.training.examples import Example
from cascade.training.loop import Loop

_positions = networks.Network._positions


def loaded_modules():
    return list(sys.modules)


def seconds_of_finished_children():
    return os.times().children_user


def shorten_the_doctors_trial():
    trial._NOTES, workload._MATRIX_SIZE = 8, 32


def count_as_many_notes(notes):
    code_vectors.MANY_NOTES = int(notes)


def plant_positions_on_cpu():
    networks.Network._positions = lambda *arguments: _positions(*arguments).cpu()


def restore_positions():
    networks.Network._positions = _positions


def steps_taken_in_fp16(folder, loss_scale):
    """How far the schedule and the optimizer have each gone, after four batches."""
    encoder = Pretrained(folder)
    tokenizer = NoteTokenizer(encoder.tokenizer, Reading(lowercase=True, window=64, max_windows=1))
    examples = [Example(tokenizer.windows(ids), (0,)) for ids in tokenizer.encode(["placas"] * 4)]
    network = networks.Network(encoder.load(), 2)
    loop = Loop(network, examples, Config(batch_size=1, precision="fp16"), seed=0)
    scaler = loop.accelerator.scaler
    scaler.load_state_dict(scaler.state_dict() | {"scale": float(loss_scale)})
    loop.train_epoch(1, "")
    updates = loop.optimizer.state[network.head.weight].get("step", torch.zeros(()))
    return [loop.schedule.last_epoch, int(updates)]
