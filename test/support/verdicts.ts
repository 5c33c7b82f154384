export const verdict = (approved: boolean, feedback = '') =>
  JSON.stringify({
    approved,
    criteria: [
      {
        criterion: 'It writes its own file',
        met: approved,
        evidence: approved ? 'The file is there' : 'No file',
      },
    ],
    feedback,
  });

/** A script for an agent that builds with one script and reviews with another. */
export const byRole = (build: string, review: string) =>
  `if [ "$RALPH_ROLE" = review ]; then ${review}; else ${build}; fi`;

export const APPROVES = `echo '${verdict(true)}'`;
export const REJECTS = `echo '${verdict(false, 'Greet by name')}'`;
