"""A word-level LSTM in the usual style: tied weights, clipping, a hand-written update, sampling."""

import math
import sys

import torch
from sentences import sentences
from torch import nn

WIDTH, STREAMS, WINDOW = 96, 16, 20


class Model(nn.Module):
    def __init__(self, words):
        super().__init__()
        self.embedding = nn.Embedding(words, WIDTH)
        self.lstm = nn.LSTM(WIDTH, WIDTH, num_layers=2, dropout=0.2)
        self.dropout = nn.Dropout(0.2)
        self.head = nn.Linear(WIDTH, words)
        self.head.weight = self.embedding.weight
        nn.init.uniform_(self.embedding.weight, -0.1, 0.1)

    def forward(self, tokens, state):
        outputs, state = self.lstm(self.dropout(self.embedding(tokens)), state)
        return self.head(self.dropout(outputs)).flatten(0, 1).log_softmax(dim=1), state


torch.manual_seed(1111)
numbers = {}
text = [numbers.setdefault(word, len(numbers)) for word in " ".join(sentences(500)).split()]
columns = torch.tensor(text[: len(text) // STREAMS * STREAMS]).view(STREAMS, -1).t().contiguous()
model = Model(len(numbers))

state = None
for start in range(0, len(columns) - WINDOW - 1, WINDOW):
    model.zero_grad()
    scores, state = model(columns[start : start + WINDOW], state)
    state = tuple(part.detach() for part in state)
    loss = nn.functional.nll_loss(scores, columns[start + 1 : start + 1 + WINDOW].flatten())
    loss.backward()
    nn.utils.clip_grad_norm_(model.parameters(), 0.25)
    for parameter in model.parameters():
        parameter.data.add_(parameter.grad, alpha=-5.0)
    print(f"perplexity {math.exp(loss.item()):.2f}")

model.eval()
sampled, state = [torch.randint(len(numbers), (1, 1))], None
with torch.no_grad():
    for _ in range(20):
        scores, state = model(sampled[-1], state)
        sampled.append(torch.multinomial(scores.div(0.8).exp(), 1))
torch.save({"model": model.state_dict(), "sampled": sampled}, sys.argv[1])
