"""Fine-tunes a pretrained DistilBERT with Hugging Face's Trainer."""

import sys
import tempfile

import torch
import transformers
from sentences import sentences

NAME = "distilbert/distilbert-base-uncased"

transformers.set_seed(42)
tokenizer = transformers.AutoTokenizer.from_pretrained(NAME)
model = transformers.AutoModelForSequenceClassification.from_pretrained(NAME, num_labels=2)
examples = [{**tokenizer(text), "label": int("the" in text)} for text in sentences(8)]
with tempfile.TemporaryDirectory() as directory:
    arguments = transformers.TrainingArguments(
        directory,
        per_device_train_batch_size=4,
        num_train_epochs=1,
        weight_decay=0.01,
        lr_scheduler_type="cosine",
        save_strategy="no",
        report_to="none",
    )
    transformers.Trainer(
        model, arguments, train_dataset=examples, processing_class=tokenizer
    ).train()
torch.save(model.state_dict(), sys.argv[1])
