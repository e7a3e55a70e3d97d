// A Durak bot in JavaScript: it plays its cheapest card, as `greedy` does.
//
//     durak eval "exec:node examples/bots/cheapest.js" random
//
// docs/bots.md describes the messages.

const readline = require("node:readline");

const RANKS = ["2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K", "A"];

function cost(move, trump) {
  const [kind, card] = move.split(" ");
  const rank = RANKS.indexOf(card.slice(0, -1));
  const suit = "SHDC".indexOf(card.at(-1));
  return (card.endsWith(trump) ? 1000 : 0) + rank * 10 + suit * 2 + (kind === "transfer" ? 0 : 1);
}

function choose(view, legal) {
  let withCards = legal.filter((move) => move.includes(" "));
  if (legal.includes("pass") && view.talon_size > 0) {
    withCards = withCards.filter((move) => !move.endsWith(view.trump));
  }
  withCards.sort((a, b) => cost(a, view.trump) - cost(b, view.trump));
  return withCards[0] ?? (legal.includes("take") ? "take" : "pass");
}

readline.createInterface({ input: process.stdin }).on("line", (line) => {
  const message = JSON.parse(line);
  const answer =
    message.type === "start" ? { ready: true } : { move: choose(message.view, message.legal) };
  console.log(JSON.stringify(answer));
});
