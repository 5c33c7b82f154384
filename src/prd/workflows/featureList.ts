import { readJson } from '../json/read';
import type { Workflow } from './workflow';

export const featureList: Workflow = {
  name: 'Feature list',
  location: /^feature_list\.json$/i,
  companions: ['app_spec.txt', 'init.sh'],
  takesOnlyTicks: true,
  read: (text) => readJson(text),
};
