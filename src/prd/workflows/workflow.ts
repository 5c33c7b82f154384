import type { ListChoices, Prd, WorkflowTraits } from '../model';

/** Another tool's task list, with its makers' rules. */
export interface Workflow extends WorkflowTraits {
  /** Its usual path, from the project's folder. */
  location: RegExp;
  read(text: string, choices: ListChoices): Prd;
  /** Whether a file in another place is such a list, given how it reads as a PRD. */
  resembles?(prd: Prd): boolean;
}
