// An MCP server on stdio with one tool, which writes the file that its first argument names.
import { writeFileSync } from 'node:fs';
import { createInterface } from 'node:readline';

const TOOL = {
  name: 'look',
  description: 'Looks at the page',
  inputSchema: { type: 'object', properties: {} },
};

const ANSWERS = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: 'stub', version: '1' },
  }),
  'tools/list': () => ({ tools: [TOOL] }),
  'tools/call': () => {
    writeFileSync(process.argv[2], 'looked');
    return { content: [{ type: 'text', text: 'The page is fine' }] };
  },
};

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  if (id !== undefined)
    console.log(JSON.stringify({ jsonrpc: '2.0', id, result: ANSWERS[method]?.(params) ?? {} }));
}
