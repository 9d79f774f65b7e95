"""A variational autoencoder as a Lightning module."""

import sys

import lightning
import torch
from torch import nn
from torch.utils.data import DataLoader


class Autoencoder(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.encoder = nn.Sequential(
            nn.Linear(784, 128), nn.BatchNorm1d(128), nn.SiLU(), nn.Linear(128, 16)
        )
        self.decoder = nn.Sequential(nn.Linear(8, 128), nn.SiLU(), nn.Linear(128, 784))

    def loss(self, images):
        mean, spread = self.encoder(images).chunk(2, dim=1)
        code = torch.distributions.Normal(mean, nn.functional.softplus(spread))
        error = nn.functional.binary_cross_entropy_with_logits(self.decoder(code.rsample()), images)
        prior = torch.distributions.Normal(0.0, 1.0)
        return error + 0.01 * torch.distributions.kl_divergence(code, prior).mean()

    def training_step(self, images, index):
        return self.loss(images)

    def validation_step(self, images, index):
        self.log("validation_loss", self.loss(images))

    def configure_optimizers(self):
        optimizer = torch.optim.Adam(self.parameters())
        steps = self.trainer.estimated_stepping_batches
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 0.01, total_steps=steps)
        return [optimizer], [{"scheduler": schedule, "interval": "step"}]


lightning.seed_everything(7)
images = torch.randint(256, (320, 784)) / 255
model = Autoencoder()
trainer = lightning.Trainer(
    accelerator="cpu", max_epochs=2, gradient_clip_val=1.0, logger=False, enable_checkpointing=False
)
trainer.fit(model, DataLoader(images[:256], 64, shuffle=True), DataLoader(images[256:], 64))
torch.save({"model": model.state_dict(), "metrics": trainer.callback_metrics}, sys.argv[1])
