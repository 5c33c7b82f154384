import { MarkupKind } from 'vscode-languageserver/node';
import { joinParts } from '../../base/text';
import { criterionViews, markdownText, storyDetail, type StoryView } from '../../engine/present';
import { contains } from '../../prd/text';
import type { Feature } from './feature';

const MOST_CRITERIA = 15;

export const hover: Feature = {
  capabilities: { hoverProvider: true },
  register(connection, documents) {
    connection.onHover(({ textDocument, position }) => {
      const document = documents.get(textDocument.uri);
      if (!document) return null;
      const offset = document.offsetAt(position);
      const mention = document.mentionAt(position);
      const story = mention?.story ?? document.prd.stories.find(({ headSpan }) => contains(headSpan, offset));
      const views = story ? document.views() : [];
      const view = views.find((each) => each.story === story);
      if (!view) return null;
      return {
        range: document.rangeOf(mention?.span ?? view.story.headSpan),
        contents: { kind: MarkupKind.Markdown, value: describe(view, views) },
      };
    });
  },
};

function describe(view: StoryView, views: readonly StoryView[]): string {
  const { story, state, record } = view;
  const criteria = criterionViews(view)
    .slice(0, MOST_CRITERIA)
    .map(
      ({ text, isMet, brief }) =>
        `${isMet === undefined ? '○' : isMet ? '✓' : '✗'} ${markdownText(text)}${brief && ` — ${markdownText(brief)}`}`,
    );
  const more = story.criteria.length - criteria.length;
  const dependencies = story.dependsOn.slice(0, MOST_CRITERIA).map(({ story: target, value }) => {
    const known = views.find((each) => each.story === target);
    return markdownText(`${target?.id ?? value} (${known?.state ?? 'unknown'})`);
  });
  const failure = state === 'done' ? undefined : record?.attempts.at(-1)?.end?.failure?.reason;
  const detail = storyDetail(view);
  return [
    `**${markdownText(`${story.id}: ${story.title}`)}**`,
    joinParts([state, detail !== failure && markdownText(detail)]),
    [...criteria, ...(more > 0 ? [`and ${more} more`] : [])].join('  \n'),
    dependencies.length > 0 && `Depends on ${dependencies.join(', ')}`,
    failure && `Last failure: ${markdownText(failure)}`,
  ]
    .filter(Boolean)
    .join('\n\n');
}
