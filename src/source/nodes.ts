import type { Node } from './parse';

/** The kinds of node that all the grammars have, under their several names. */
export function isCall({ type }: Node): boolean {
  return /^(?:call|call_expression|method_invocation|invocation_expression|macro_invocation)$/.test(type);
}

export function isFunction({ type, isNamed }: Node): boolean {
  return (
    isNamed &&
    /^(?:arrow_function|(?:generator_)?function(?:_declaration|_expression|_definition|_item)?|method(?:_definition|_declaration)?|constructor_declaration|func_literal|closure_expression|lambda(?:_expression)?)$/.test(
      type,
    )
  );
}

export function isString({ type, isNamed }: Node): boolean {
  return isNamed && /^(?:template_string|string|(?:interpreted_|raw_)?string_literal)$/.test(type);
}

export function isLoop({ type }: Node): boolean {
  return /^(?:enhanced_)?for(?:each|_in)?_(?:statement|expression)$/.test(type);
}

export function isImport(node: Node): boolean {
  return (
    /^(?:import_\w*statement|import_declaration|use_declaration)$/.test(node.type) ||
    (node.type === 'variable_declarator' &&
      /^(?:await )?(?:require|import)\(/.test(node.get('value')?.text ?? ''))
  );
}

/** The names along a call, without its arguments: `expect(a).not.toBe(1)` gives expect, not and toBe. */
export function chainOf(node: Node | undefined): string[] {
  if (!node) return [];
  if (node.children.length === 0)
    return /^[\w$]+$/.test(node.text) && !/number|integer/.test(node.type) ? [node.text] : [];
  if (/argument|token_tree|block|string/.test(node.type) || isFunction(node)) return [];
  return node.named.flatMap(chainOf);
}

export function argumentsOf(call: Node): Node[] {
  return (call.get('arguments') ?? call.named.find(({ type }) => type === 'token_tree'))?.named ?? [];
}

export function stringValue({ text }: Node): string {
  return text.replace(/^\w*(['"`]+)([^]*)\1$/, '$2').replace(/\\(['"`\\])/g, '$1');
}

/** The functions, classes and variables that a file declares outside any function. */
export function declarationsIn(root: Node): { name: string; node: Node }[] {
  const found: { name: string; node: Node }[] = [];
  const visit = (node: Node): void => {
    const name = chainOf(node.get('name', 'left', 'key')).at(-1);
    if (isImport(node)) return;
    if (name !== undefined && !isCall(node) && !/binary|attribute/.test(node.type))
      found.push({ name, node });
    if (!isFunction(node)) node.children.forEach(visit);
  };
  visit(root);
  return found;
}

/** The module that an import, a `require` or a mock names. */
export function moduleNamedBy(node: Node): Node | undefined {
  const loads =
    isCall(node) && /^(?:require|import|\w+\.(?:mock|doMock))$/.test(node.get('function')?.text ?? '');
  return loads ? argumentsOf(node).find(isString) : node.get('source', 'module_name');
}
