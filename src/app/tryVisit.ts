/** The command with which an agent tries a visit. Its own permissions may allow no server and no browser, so it asks Ralph. */
export const ASKED = 'try-visit.asked';
export const ANSWERED = 'try-visit.answer';

/** For a folder that the agent may write to. */
export const TRY_VISIT_SCRIPT = `const fs = require('fs');
const [asked, answer] = ['${ASKED}', '${ANSWERED}'].map((name) => require('path').join(process.argv[1], '..', name));
fs.rmSync(answer, { force: true });
fs.writeFileSync(asked, '');
setInterval(() => {
  if (!fs.existsSync(answer)) return;
  const text = fs.readFileSync(answer, 'utf8');
  console.log(text);
  process.exit(text.includes('✗') ? 1 : 0);
}, 100);
`;
