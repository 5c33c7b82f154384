import { settleGenerated } from '../../checkout/generated';
import { checksPass } from '../checksPass';
import { holdsNoHugeFile, holdsNoSecret } from '../contents';
import { type Gate, passGates } from '../gates';

/** Whatever a trial has left behind is cleared away. If the candidate is not as it was checked, it is checked again. */
export const trialsLeftNoTrace: Gate = async (submission) => {
  const { checkout, candidate: checked, log } = submission;
  if (!checkout.hasHadTrial) return {};
  checkout.hasHadTrial = false;
  const { candidate } = await settleGenerated(checkout, checked, {
    name: 'the tests',
    havePassed: false,
    mayRewrite: true,
  });
  if (candidate.parent === checked.parent && (await candidate.tree()) === (await checked.tree()))
    return { candidate };
  log.line('Files changed while the tests ran. Checking again');
  return passGates([checksPass, holdsNoSecret, holdsNoHugeFile], { ...submission, candidate });
};
