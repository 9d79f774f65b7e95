"""Well-known models from their usual libraries, small and with random weights, against stock."""

import copy
import unittest

import diffusers
import torch
import torchvision
import transformers as hf
from portable import configure, digest, portable
from torch import nn

SMALL = {
    "hidden_size": 32,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "intermediate_size": 64,
}
DECODER = {**SMALL, "vocab_size": 100, "num_key_value_heads": 2, "attention_dropout": 0.1}


def text():
    tokens = torch.randint(3, 100, (3, 60))
    mask = (torch.arange(60) < torch.tensor([[60], [41], [7]])).long()
    return {"input_ids": tokens, "attention_mask": mask, "labels": tokens}


def loss_of(model, batch):
    return model(**batch).loss


def classified(model, batch):
    return nn.functional.cross_entropy(model(batch), torch.tensor([1, 4]))


def translated(model, batch):
    padding = torch.arange(9) >= torch.tensor([[9], [5]])
    ahead = nn.Transformer.generate_square_subsequent_mask(9)
    masks = {"src_key_padding_mask": padding, "memory_key_padding_mask": padding}
    return (model(*batch, tgt_mask=ahead, **masks) - batch[0]).square().mean()


def whisper():
    sizes = {"layers": 2, "attention_heads": 4, "ffn_dim": 64}
    both = {f"{side}_{key}": n for side in ["encoder", "decoder"] for key, n in sizes.items()}
    tokens = {f"{kind}_token_id": 1 for kind in ["pad", "bos", "eos", "decoder_start"]}
    config = hf.WhisperConfig(
        vocab_size=100, d_model=32, max_source_positions=50, dropout=0.1, **both, **tokens
    )
    return hf.WhisperForConditionalGeneration(config)


def wav2vec2():
    layers = {"conv_dim": (16, 16), "conv_stride": (5, 4), "conv_kernel": (10, 8)}
    return hf.Wav2Vec2ForCTC(hf.Wav2Vec2Config(vocab_size=20, **layers, **SMALL))


def unet():
    return diffusers.UNet2DModel(
        block_out_channels=(32, 64),
        down_block_types=("DownBlock2D", "AttnDownBlock2D"),
        up_block_types=("AttnUpBlock2D", "UpBlock2D"),
        layers_per_block=1,
        dropout=0.1,
    )


# The model, a batch, and the loss.
MODELS = {
    "gpt2": (
        lambda: hf.GPT2LMHeadModel(hf.GPT2Config(vocab_size=100, n_embd=32, n_layer=2, n_head=4)),
        text,
        loss_of,
    ),
    "bert": (lambda: hf.BertForMaskedLM(hf.BertConfig(vocab_size=100, **SMALL)), text, loss_of),
    "llama": (lambda: hf.LlamaForCausalLM(hf.LlamaConfig(**DECODER)), text, loss_of),
    "mixtral": (
        lambda: hf.MixtralForCausalLM(hf.MixtralConfig(output_router_logits=True, **DECODER)),
        text,
        loss_of,
    ),
    "t5": (
        lambda: hf.T5ForConditionalGeneration(
            hf.T5Config(vocab_size=100, d_model=32, d_ff=64, num_layers=2, decoder_start_token_id=0)
        ),
        text,
        loss_of,
    ),
    "vit": (
        lambda: hf.ViTForImageClassification(
            hf.ViTConfig(image_size=32, patch_size=8, attention_probs_dropout_prob=0.1, **SMALL)
        ),
        lambda: {"pixel_values": torch.randn(2, 3, 32, 32), "labels": torch.tensor([0, 1])},
        loss_of,
    ),
    "whisper": (
        whisper,
        lambda: {"input_features": torch.randn(2, 80, 100), "labels": torch.randint(100, (2, 9))},
        loss_of,
    ),
    "wav2vec2": (
        wav2vec2,
        lambda: {"input_values": torch.randn(2, 2000), "labels": torch.randint(1, 20, (2, 9))},
        loss_of,
    ),
    "unet": (
        unet,
        lambda: torch.randn(2, 3, 16, 16),
        lambda model, x: (model(x, torch.tensor([3, 700])).sample - x).square().mean(),
    ),
    "squeezenet": (
        lambda: torchvision.models.squeezenet1_1(num_classes=5),
        lambda: torch.randn(2, 3, 66, 66),
        classified,
    ),
    "cnn3d": (
        lambda: torchvision.models.video.r3d_18(num_classes=5),
        lambda: torch.randn(2, 3, 4, 24, 24),
        classified,
    ),
    "transformer": (
        lambda: nn.Transformer(32, 4, 2, 2, 64, batch_first=True),
        lambda: torch.randn(2, 2, 9, 32),
        translated,
    ),
}


def gradient(model, batch, loss):
    model = copy.deepcopy(model)
    loss(model, batch).backward()
    return torch.cat([p.grad.flatten() for p in model.parameters() if p.grad is not None])


class ModelsTest(unittest.TestCase):
    def test_each(self):
        for name, (build, make_batch, loss) in MODELS.items():
            with self.subTest(name):
                configure(1)
                with portable():
                    hf.set_seed(1)
                    model, batch = build(), make_batch()

                # In evaluation mode, no mask is random.
                stock = gradient(model.eval(), batch, loss)
                with portable():
                    ours = gradient(model, batch, loss)
                error = float((ours - stock).norm() / stock.norm())
                print(f"{name}: the gradient differs by {error:.1e} of its norm", flush=True)
                self.assertLess(error, 1e-4)

                trained = []
                for threads in [1, 3]:
                    configure(threads)
                    with portable():
                        hf.set_seed(2)
                        trained.append(gradient(model.train(), batch, loss))
                self.assertTrue(trained[0].isfinite().all())
                self.assertFalse(trained[0].equal(ours))
                self.assertEqual(digest(trained[:1]), digest(trained[1:]))


if __name__ == "__main__":
    unittest.main()
