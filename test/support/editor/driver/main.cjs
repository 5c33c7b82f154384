const { readFileSync, renameSync, writeFileSync } = require('node:fs');
const { createServer } = require('node:http');
const { join } = require('node:path');
const { json } = require('node:stream/consumers');
const vscode = require('vscode');

async function evaluate(request) {
  try {
    const { source, argument } = await json(request);
    const action = new Function('require', `return (${source});`)(require);
    return JSON.stringify({ value: await action(vscode, argument) });
  } catch (error) {
    return JSON.stringify({ error: error?.stack ?? String(error) });
  }
}

function publishPort(port) {
  // Renamed into place, so the harness never reads half a file.
  const draft = join(__dirname, `port-${process.pid}`);
  writeFileSync(draft, String(port));
  renameSync(draft, join(__dirname, 'port'));
}

exports.activate = (context) => {
  const token = readFileSync(join(__dirname, 'token'), 'utf8');
  const server = createServer(async (request, response) => {
    if (request.headers.authorization === token) response.end(await evaluate(request));
    else response.writeHead(403).end();
  });
  server.listen(0, '127.0.0.1', () => publishPort(server.address().port));
  context.subscriptions.push({ dispose: () => server.close() });
};
