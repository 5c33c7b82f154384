/** Story IDs as symbols: go to definition, references and rename. And links to the files that a PRD names. */
import { ErrorCodes, type Location, ResponseError } from 'vscode-languageserver/node';
import { URI } from 'vscode-uri';
import { referencesByStory } from '../../prd/ids';
import type { Span, Story } from '../../prd/model';
import { reparse } from '../../prd/parse';
import { applyEdits } from '../../prd/text';
import type { PrdDocument } from '../prdDocument';
import type { Feature } from './feature';
import { renameEdits } from '../../prd/mentions';

export const navigation: Feature = {
  capabilities: {
    definitionProvider: true,
    referencesProvider: true,
    renameProvider: { prepareProvider: true },
    documentLinkProvider: {},
  },
  register(connection, documents) {
    connection.onDefinition(({ textDocument, position }) => {
      const document = documents.get(textDocument.uri);
      const story = document?.mentionAt(position)?.story;
      return document && story && locationOf(document, story.idSpan ?? story.headSpan);
    });
    connection.onReferences(({ textDocument, position, context }) => {
      const document = documents.get(textDocument.uri);
      const story = document?.mentionAt(position)?.story;
      if (!document || !story) return null;
      const own = context.includeDeclaration ? [story.idSpan ?? story.headSpan] : [];
      const spans = [...own, ...(referencesByStory(document.prd).get(story) ?? [])];
      return spans.map((span) => locationOf(document, span));
    });
    connection.onPrepareRename(({ textDocument, position }) => {
      const document = documents.get(textDocument.uri);
      const mention = document?.mentionAt(position);
      if (!document || !mention?.story.idSpan) return null;
      return { range: document.rangeOf(mention.span), placeholder: mention.story.id };
    });
    connection.onRenameRequest(({ textDocument, position, newName }) => {
      const document = documents.get(textDocument.uri);
      const story = document?.mentionAt(position)?.story;
      if (!document || !story?.idSpan) return null;
      const id = newName.trim();
      const refusal = whyNot(document, story, id);
      if (refusal) return new ResponseError(ErrorCodes.InvalidParams, refusal);
      return document.workspaceEditOf(renameEdits(document.prd, story, id));
    });
    connection.onDocumentLinks(({ textDocument }) => {
      const document = documents.get(textDocument.uri);
      if (!document) return null;
      const { stories, sourceDesignDoc } = document.prd;
      return [sourceDesignDoc, ...stories.map(({ specFile }) => specFile)].flatMap((named) => {
        const spec = named && document.locate(named.value);
        if (!named || spec?.state !== 'found') return [];
        return { range: document.rangeOf(named.span), target: URI.file(spec.path).toString() };
      });
    });
  },
};

function locationOf(document: PrdDocument, span: Span): Location {
  return { uri: document.uri, range: document.rangeOf(span) };
}

/** The reader is the judge: the renamed file must have the same stories and dependencies. */
function whyNot({ prd }: PrdDocument, story: Story, id: string): string | undefined {
  if (prd.stories.some((other) => other !== story && other.id.toUpperCase() === id.toUpperCase())) {
    return `Another story is already ${id}.`;
  }
  const renamed = reparse(prd, applyEdits(prd.text, renameEdits(prd, story, id)));
  const after = renamed.stories[prd.stories.indexOf(story)];
  const isValid =
    after?.id === id &&
    referencesByStory(renamed).get(after)?.length === referencesByStory(prd).get(story)?.length;
  return isValid
    ? undefined
    : 'Ralph would not read that as an ID. Use a prefix, a hyphen and a number, as in US-001.';
}
