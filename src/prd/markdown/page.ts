import type { Prd } from '../model';
import type { Section } from './headings';
import type { Line } from './lines';

/** A Markdown file while it is being read. */
export interface Page {
  prd: Prd;
  lines: Line[];
  sections: Section[];
}
