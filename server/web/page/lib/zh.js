import { runs } from './zh/runs.js';
import { settings } from './zh/settings.js';

/** The page's phrases in Chinese, under their English. */
export const phrases = {
  ...runs,
  ...settings,
  'Unsaved': '未保存',
  'Switch between light and dark': '切换浅色或深色',
  'Skip to content': '跳到正文',
  'Sections': '栏目',
  'Activity': '动态',
  'Settings': '设置',
  'triad is not answering. Run “triad ui” again, and open the address that it prints.': 'triad 没有响应。请重新运行“triad ui”，再打开它输出的地址。',
  'unknown': '未知',
  '+ unknown': '+ 未知',
  '{0} in, {1} out': '输入 {0}，输出 {1}',
  'price unknown': '价格未知',
  '{0} ms': '{0} 毫秒',
  '{0} s': '{0} 秒',
  '{0} min {1} s': '{0} 分 {1} 秒',
  'Loading…': '加载中…',
  'Try again': '重试',
  'Go to Endpoints': '前往端点',
  'Go to Models': '前往模型',
  'Go back': '返回',
};

/** @type {Record<string, string>} The engine's statuses, kinds and roles. */
export const words = {
  running: '运行中', done: '已完成', paused: '已暂停', interrupted: '已中断', cancelled: '已取消', error: '出错', stopped: '已停止',
  pass: '通过', passed: '通过', fail: '未通过', failed: '未通过', inconclusive: '无结论', unreviewed: '未审查',
  accepted: '已验收', rejected: '未通过', unproven: '未证实', clean: '无问题', findings: '有问题', ok: '正常',
  blocked: '受阻', needs_decision: '待决定', root_required: '需宿主处理', cut_off: '被截断', empty: '空回复', completed: '已完成',
  blocker: '阻断', major: '严重', minor: '轻微', in_flight: '进行中', settled: '已结算', released: '未计费',
  plan: '规划', execute: '执行', review: '审查', judge: '裁判', route: '路由', custom: '自定义',
  visioner: '识图者', explorer: '探索者', researcher: '研究者', worker: '实现者', tester: '测试者', reviewer: '审查者', scribe: '记录者',
  verifier: '验收者', commands: '命令', 'before the change': '改动前', 'before the change, again': '改动前（复核）',
  'new source, old tests': '新源码，旧测试', 'old source, new tests': '旧源码，新测试', 'fix commands': '整理命令', answered: '已回答',
  'independent tests': '独立测试', 'independent tests, old source': '独立测试，旧源码', 'failing independent tests': '未通过的独立测试',
  'the failing tests alone': '单独运行失败的测试', 'commands, again': '命令（重跑）', 'the tests that were not reached': '未运行到的测试',
  'before the change, afresh': '改动前（重新运行）', 'commands, without the excused tests': '命令（不含豁免的测试）',
  'new source, new tests': '新源码，新测试', 'before the follow-up': '后续改动前', 'new source, applied tests': '新源码，已应用的测试',
  'test author': '测试编写者', 'combined patch': '合并后的补丁', clash: '冲突', joined: '已合入',
  usable: '可用', skipped: '已跳过', confirmed: '已确认', refuted: '已驳回',
  max_steps: '轮数用尽', repeating: '原地重复', malformed: '格式有误', context_full: '上下文已满',
  vision: '识图', explore: '探索', research: '研究', implement: '实现', test: '测试',
  'new file': '新文件', 'deleted file': '已删除', binary: '二进制', added: '新增', modified: '已修改', deleted: '已删除',
};
