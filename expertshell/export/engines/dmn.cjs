// Reads {model, goals, cases} as JSON, and writes each case's list of answers.
const { readFileSync } = require("node:fs");
const { pathToFileURL } = require("node:url");

// Unlike `import`, `require` also looks on NODE_PATH.
const load = (name) => import(pathToFileURL(require.resolve(name)));

// The engine parses a cell each time it tests it, though the result depends only on what it names.
function remembering(evaluate) {
  const cells = new Map();
  return (text, context) => {
    if (!cells.has(text)) {
      const words = ["?", ...new Set(text.match(/[\p{L}\p{M}\p{N}_]+/gu))];
      cells.set(text, { words, results: new Map() });
    }
    const { words, results } = cells.get(text);
    const key = JSON.stringify(words.map((word) => context[word]));
    if (!results.has(key)) results.set(key, evaluate(text, context));
    return results.get(key);
  };
}

async function main() {
  const [{ Context, Definition, Environment, Expressions }, { DmnModdle }] = await Promise.all(
    ["dmn-elements", "dmn-moddle"].map(load),
  );
  const { model, goals, cases } = JSON.parse(readFileSync(0, "utf8"));
  const { rootElement, warnings } = await new DmnModdle().fromXML(model);
  if (warnings.length) throw warnings[0];
  const { resolveExpression, unaryTest } = new Expressions();
  const expressions = {
    resolveExpression: remembering(resolveExpression),
    unaryTest: remembering(unaryTest),
  };
  const definition = new Definition(new Context(rootElement, new Environment({ expressions })));
  const decisions = goals.map((goal) => rootElement.drgElement.find((x) => x.name === goal).id);
  const answers = [];
  for (const inputs of cases) {
    answers.push(await Promise.all(decisions.map((id) => definition.evaluate(id, inputs))));
  }
  process.stdout.write(JSON.stringify(answers));
}

main().catch((error) => {
  console.error(error.message);
  process.exitCode = error.code?.endsWith("MODULE_NOT_FOUND") ? 3 : 1;
});
