/**
 * The bundles give markdown-it this in place of the `entities` package, which unpacks a table of every HTML
 * entity as it loads. Ralph asks only where blocks begin and end, and no entity changes that.
 */
export const decodeHTMLStrict = (text: string): string => text;
