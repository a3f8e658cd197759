import torch
from measured import finish
from torch import nn

torch.manual_seed(1)
torch.backends.cudnn.deterministic = True
model = nn.Sequential(nn.Conv2d(3, 32, 3), nn.ReLU(), nn.Conv2d(32, 32, 3), nn.Flatten(), nn.Linear(32 * 60 * 60, 10)).cuda()
optimizer = torch.optim.SGD(model.parameters(), lr=1e-4)
batches = torch.randn(4, 512, 3, 64, 64)
images, targets = batches[0].cuda(), torch.randn(512, 10).cuda()


def step():
    optimizer.zero_grad(set_to_none=True)
    loss = nn.functional.mse_loss(model(images), targets)
    loss.backward()
    optimizer.step()


side = torch.cuda.Stream()
side.wait_stream(torch.cuda.current_stream())
with torch.cuda.stream(side):
    for _ in range(3):
        step()
torch.cuda.current_stream().wait_stream(side)
graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    step()
for index in range(20):
    images.copy_(batches[index % 4])
    graph.replay()
finish(model[-1].weight.detach().cpu().numpy())
