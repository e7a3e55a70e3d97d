// A Durak bot in JavaScript that plays an exported network.
//
//     npm install --prefix examples/bots
//     durak export net --onnx net.onnx
//     durak eval "exec:node examples/bots/network.js net.onnx" greedy
//
// docs/bots.md describes the messages, and docs/networks.md the file.

process.env.ORT_DISABLE_TELEMETRY ??= "1";
const readline = require("node:readline");
const { InferenceSession, Tensor } = require("onnxruntime-node");

async function choose(session, { observation, action_mask: mask, legal, actions }) {
  const inputs = {
    observation: new Tensor("float32", observation, [1, observation.length]),
    action_mask: new Tensor("bool", mask, [1, mask.length]),
    state: new Tensor("float32", [], [0, 0]), // Only the critic reads it.
  };
  const { logits } = await session.run(inputs, ["logits"]);
  const scores = actions.map((action) => logits.data[action]);
  return legal[scores.indexOf(Math.max(...scores))];
}

async function main(file) {
  const session = await InferenceSession.create(file, { intraOpNumThreads: 1 });
  for await (const line of readline.createInterface({ input: process.stdin })) {
    const message = JSON.parse(line);
    const answer =
      message.type === "start"
        ? { ready: true, observation: true }
        : { move: await choose(session, message) };
    console.log(JSON.stringify(answer));
  }
}

main(process.argv[2]);
