"""Each experiment's model and the reader of its batches."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from torch import nn

from . import bert, gcn, gpt_base, images, lstm, ratings, speech, text
from .autoencoder import Autoencoder
from .batches import Batches
from .classifiers import dscnn, mobilenet_v2, resnet18, shufflenet_v2
from .diffusion import Diffusion
from .dlrm import Dlrm, HashedDlrm
from .transformers import Gpt, Moe

PEERS: dict[str, tuple[Callable[[], nn.Module], Callable[[Path, int], Batches]]] = {
    "nanogpt_12m": (Gpt, text.windows),
    "nano_moe_12m": (Moe, text.windows),
    "resnet18_10k": (resnet18, images.cifar100),
    "micro_dlrm_1m": (Dlrm, ratings.movielens),
    "micro_dlrm_dram_1m": (HashedDlrm, partial(ratings.movielens, hashed_rows=HashedDlrm.ROWS)),
    "micro_diffusion_32px_10k": (Diffusion, images.cifar10),
    "dscnn_kws_subset": (dscnn, speech.spectrograms),
    "anomaly_ae": (Autoencoder, images.mnist_zeros),
    "mobilenetv2_10k": (mobilenet_v2, images.cifar100),
    "shufflenetv2_10k": (shufflenet_v2, partial(images.cifar100, degrees=15)),
    "micro_gnn": (gcn.Gcn, gcn.cora),
    "micro_lstm": (lstm.Forecaster, lstm.windows),
    "micro_bert": (bert.Bert, bert.sentences),
    "gpt_base": (gpt_base.GptBase, gpt_base.windows),
}
